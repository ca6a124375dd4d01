mkdir project && cd project && echo "A confidential forecast." >forecast.txt || exit
for case in plain parallel recovered failing stream delegate metadata; do
    [ $case = metadata ] && export OTEL_RESOURCE_ATTRIBUTES=tenant_id=acme,session_id=s-1,user_id=u-1
    gemini --skip-trust --model gemini-2.5-flash --prompt "case:$case confidential" >/dev/null || [ $case = failing ] || exit
done
