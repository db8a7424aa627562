"""Any LangChain chat model, and so OpenAI and every compatible server."""
