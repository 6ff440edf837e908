# A client of 2026-07-28 in front of the example server speaking 2025-11-25.
server:
  # These tools and this prompt return `input_required`. 2025-11-25 has no such result, so the server's own SDK replaces
  # it with an error ("Handler returned an invalid result"). No question reaches a relay.
  # gateway/questions.test.mjs shows that a question asked in the way of that era does cross.
  - input-required-result-basic-elicitation:sep-2322-elicitation-incomplete
  - input-required-result-basic-list-roots:sep-2322-list-roots-incomplete
  - input-required-result-basic-sampling:sep-2322-sampling-incomplete
  - input-required-result-capability-check:sep-2322-respect-client-capabilities
  - input-required-result-missing-input-response:sep-2322-missing-response-rerequests
  - input-required-result-multi-round:sep-2322-multi-round-r1
  - input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete
  - input-required-result-non-tool-request:sep-2322-non-tool-incomplete
  - input-required-result-request-state:sep-2322-request-state-incomplete
  - input-required-result-result-type:sep-2322-result-type-included
  - input-required-result-tampered-state:sep-2322-reject-tampered-state

  # The tool is to refuse a caller that did not declare sampling. In 2025-11-25 capabilities are declared once for a
  # whole session, so no relay that shares one session among its clients can tell the server what this caller lacks.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
