"""Usage: agent.py INSTRUMENTATION MODEL [graph]. With `graph`, the agents are StateGraphs built by hand."""

import sys

import common
from instrumentation import instrument
from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware
from langchain.chat_models import init_chat_model
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

callbacks, metadata = instrument(sys.argv[1])
model = init_chat_model(sys.argv[2], max_retries=0, stream_usage=True)


def prebuilt(name, tools):
    recover = ToolErrorMiddleware(lambda error, _: str(error))
    return create_agent(model, tools, name=name, system_prompt=common.INSTRUCTIONS, middleware=[recover])


def by_hand(name, tools):
    def agent(state):
        return {"messages": model.bind_tools(tools).invoke([("system", common.INSTRUCTIONS), *state["messages"]])}

    graph = StateGraph(MessagesState)
    graph.add_node("agent", agent)
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "agent")
    graph.add_conditional_edges("agent", tools_condition)
    graph.add_edge("tools", "agent")
    return graph.compile(name=name)


def ask_researcher(question: str) -> str:
    """Asks the researcher."""
    return researcher.invoke({"messages": [("user", question)]})["messages"][-1].text


build = by_hand if "graph" in sys.argv else prebuilt
researcher = build("researcher", [])
helpdesk = build("helpdesk", [common.weather, common.lookup_order, ask_researcher])

for case in common.CASES:
    question, config = {"messages": [("user", common.prompt(case))]}, {"callbacks": callbacks}
    if case == "metadata":
        config["metadata"] = metadata
    with common.attempt(case):
        if case == "stream":
            list(helpdesk.stream(question, config, stream_mode="messages"))
        else:
            helpdesk.invoke(question, config)
