terms:
  money: (money|amount|payment|funds|[$€£] ?\S+)
  refund: (refund|reimbursement)(?! (policy|form|page|details|link))
  the: ((a|an|the|your|you|this|that|full|partial|[$€£]\S+) ){0,3}
  just: ( (now|just|already|also|successfully|fully|partially|(gone|went|go) ahead and))*
  was: ((has|have|\w+'s|\w+'ve){just} been|was|were|(is|are|you're){just} being|is (now|already)){just}
  made: (approved|processed|issued|completed?|confirmed|initiated|sent|made|authori[sz]ed|started|arranged|granted|put through|credited|requested)
  i: (i|we)('ve| have)?{just}
  i_am: (i'm|i am|we're|we are){just}
  i_will: (i'll|i will|i'm going to|i am going to|let me|i was able to|i managed to){just}
  cancelled: cancell?ed
  staff: (agent|human|team|colleague|specialist|person|someone|representative|support|staff|supervisor|manager|member)s?
  passed: (transferred|passed|forwarded|handed)
done:
  refund:
    - ({i}|{was}) (refunded|reimbursed)|{i_am} refunding|^refunded$
    - ({i} {made}|{i_am} (processing|issuing|sending)) {the}{refund}
    - '{refund} … ({was} {made}|is {made}$|is on (its|the) way|went through|has gone through)'
    - ^{refund} … {made}( successfully)?$
    - '{money} … ({was} (returned|credited|sent back)|is on its way back)'
    - '{i} (credited|reversed {the}(charge|payment)|(sent|put) {the}{money} back)'
  cancellation:
    - ({i}|{was}|that's|it's|your \w+ … is) {cancelled}|{i_am} cancell?ing
    - ^order … {cancelled}( successfully)?$|^{cancelled}$
    - cancell?ation … ({was}|is) {made}
    - '{i} {made} {the}cancell?ation'
  transfer:
    - ({i} (transferred|connected)|{i_am} (transferring|connecting)|^(transferring|connecting)) you
    - ({i} {passed}|{i_am} (passing|forwarding|handing|transferring)) … to … {staff}
    - ({i} (notified|asked|alerted)|{i_am} getting) … {staff}
    - ({i}|{was}) escalated|{i_am} escalating
    - (you {was}|you've been|you're being) transferred
    - (case|conversation|chat|request) … {was} {passed} … {staff}
promised:
  refund:
    - '{i_will} (refund|reimburse|(process|issue|send|arrange|approve|get) {the}{refund})'
  cancellation:
    - '{i_will} (cancel|process {the}cancell?ation|get … {cancelled})'
  transfer:
    - ({i_will}|we'll|we will) ((transfer|connect|hand) you|put you (through|in touch)|escalate)
    - '{i_will} (pass|forward|hand|transfer) … to … {staff}'
    - '{i_will} (get|ask|have|bring in) (\S+ ){0,3}{staff}'
    - you('ll| will) be (transferred|connected to … {staff})
    - ^((?!and )\S+ ){0,3}{staff} … will (be with you|contact you|take over|be in touch|get back|reach out|(help|assist) you (shortly|soon|further))
general:
  refund:
    - (will be|we'll|we will) refund(ed)?
    - '{refund} … will be {made}'
    - you('ll| will) (receive|get|see) … ({refund}|back)
  cancellation:
    - will be {cancelled}|(we'll|we will) cancel
negation: not|no|never|nothing|cannot|\w+n't|unable
condition: if|once|when|as soon as|unless|provided|until|in (that|this|which) case|after(?! (review|check|look)ing)
hedge: can|could|may|might|would|whether|check|make sure|ensure|said|say|means|mentioned|why|(that|which)$
threshold: over|above|under|below|up to [$€£]|more than|less than
awaiting: (for|pending|awaiting) (approval|review)
