# The checks of MCP's conformance suite that a correct provider fails, and why.
server:
  # Calls a tool that only the suite's reference server has, to provoke a missing-capability error.
  # Nothing that a provider does needs a capability of the client.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  # Looks at the HTTP status of that same error.
  - server-stateless:sep-2575-missing-capability-http-400
  # Calls a reference tool that streams its response. A provider streams only a watch.
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  # Calls a reference tool that logs. A provider sends no log messages.
  - server-stateless:sep-2575-server-no-log-without-loglevel
  # Subscribes to list changes alone. Section 7.7 refuses a watch that leaves out ambient://current.
  - server-stateless:sep-2575-server-sends-subscription-ack
  # Reads the id in the acknowledgment of that refused subscription.
  - server-stateless:sep-2575-server-tags-subscription-id
  # Wants ping to be unknown, as MCP 2026-07-28 dropped it. Section 7.1 asks a provider to answer it.
  - server-stateless:sep-2575-http-server-method-not-found-404-ping
  # Asks for prompts/list, though a provider declares no prompts.
  - caching:sep-2549-prompts-list-caching-hints
  # Wants a loopback Origin to be let in. Section 7.1 refuses every Origin.
  - dns-rebinding-protection:localhost-host-valid-accepted
