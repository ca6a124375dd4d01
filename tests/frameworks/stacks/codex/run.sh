mkdir .codex project && cd project && echo "A confidential forecast." >forecast.txt || exit
cat >../.codex/config.toml <<END
model = "gpt-5.1-codex"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { apps = false, plugins = false }

[model_providers.stand-in]
name = "stand-in"
base_url = "$OPENAI_BASE_URL"
env_key = "OPENAI_API_KEY"

[otel]
metrics_exporter = "none"
trace_exporter.otlp-http = { endpoint = "$OTEL_EXPORTER_OTLP_ENDPOINT/v1/traces", protocol = "binary" }
END
for case in plain parallel recovered stream metadata; do
    [ $case = metadata ] && export OTEL_RESOURCE_ATTRIBUTES=tenant_id=acme,session_id=s-1,user_id=u-1
    codex exec --skip-git-repo-check "case:$case confidential" >/dev/null || exit
done
