from agentmart.cli import main

main()
