"""Reasons for which a conversation waits, where code has to recognise them."""

DRAFT_WAITING = "A draft is waiting to be sent."
DRAFT_DISCARDED = "The draft was discarded, and the customer has no answer yet."
PAUSED = "The agent is paused."
PAUSED_BEFORE_SENDING = "The agent was paused before its reply left."
UNDELIVERED = "A message has still not reached the customer."
UNANSWERED = "Their last message has no answer."
UNHELPFUL = "The customer said that the answer did not help."
HOLDER_REVOKED = "The colleague who had it no longer has access."

PAUSES = (PAUSED, PAUSED_BEFORE_SENDING)
# These end by themselves, when a draft is sent or the agent resumes. So any other replaces them.
PASSING = (DRAFT_WAITING, DRAFT_DISCARDED, *PAUSES)
