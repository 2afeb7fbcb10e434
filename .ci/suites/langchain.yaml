test_dir: conversation.yaml
agents:
  chain: {module: chains, function: chain, framework: langchain}
  graph: {module: chains, function: graph, framework: langchain}
