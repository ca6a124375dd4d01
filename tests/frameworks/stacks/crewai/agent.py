import sys
from contextlib import nullcontext

import common
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation import using_attributes

common.tracer_provider()
if sys.argv[1] == "openinference":
    from openinference.instrumentation.crewai import CrewAIInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor
else:
    from opentelemetry.instrumentation.crewai import CrewAIInstrumentor
    from opentelemetry.instrumentation.openai import OpenAIInstrumentor
CrewAIInstrumentor().instrument()
OpenAIInstrumentor().instrument()


def agent(role, **more):
    llm = LLM(model="gpt-4o", max_retries=0)
    return Agent(role=role, goal="Help.", backstory=common.INSTRUCTIONS, llm=llm, max_retry_limit=0, **more)


for case in common.CASES:
    helpdesk = agent("helpdesk", tools=[tool(common.weather), tool(common.lookup_order)], allow_delegation=True)
    task = Task(description=common.prompt(case), expected_output="A confidential reply.", agent=helpdesk)
    crew = Crew(agents=[helpdesk, agent("researcher")], tasks=[task], stream=case == "stream")
    tagged = case == "metadata" and sys.argv[1] == "openinference"
    with common.attempt(case), using_attributes(**common.OPENINFERENCE) if tagged else nullcontext():
        output = crew.kickoff()
        if case == "stream":
            list(output)
