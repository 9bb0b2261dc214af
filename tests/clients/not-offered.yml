# Checks inside the scenarios that we run, for features that this server does not offer.
server:
  # These need a tool that asks the client for sampling.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # This needs a tool that changes the list of tools. The client sessions edit a folder of skills instead.
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription
  # Prompts and resources.
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
