# A client of 2025-11-25 in front of the example server speaking 2026-07-28.
server:
  # These tools ask by sending a request to the client. In 2026-07-28 a server cannot, so the server's own SDK stops
  # them ("no back-channel for server-initiated requests") and they return that as text. No question reaches a relay.
  # gateway/questions.test.mjs shows that a question asked in the way of that era does cross.
  - tools-call-elicitation:tools-call-elicitation
  - tools-call-sampling:tools-call-sampling
  - elicitation-sep1034-defaults:elicitation-sep1034-general
  - elicitation-sep1330-enums:elicitation-sep1330-general
