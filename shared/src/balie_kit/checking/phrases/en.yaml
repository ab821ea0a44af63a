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
  booking: (appointment|booking|reservation|consultation|slot|table|visit|seat|spot|session|class|room|ticket)s?
  booked: (booked|scheduled|rescheduled|reserved|rebooked)
  changed: (updated|changed|modified|upgraded|downgraded|switched|amended|corrected|moved)
  # Looking and telling change nothing.
  harmless: (check|review|locat|look|search|not|list|includ|attach|mention|explain|provid|retriev|identifi|verifi|confirm|receiv|tri|outlin|describ|ask|calculat|compar|examin|summari[sz]|ne|want|miss|notic|discuss|stat|shar|us|help|access|gather|pull|answer|misunderstand|learn|suggest|recommend|consider|encounter|assum|referr)ed
done:
  booking:
    - '{i} {booked}|{i_am} (booking|scheduling|reserving) (you|your|it|the)'
    - '{i} (confirmed|made) {the}{booking}|(you''re|you are){just} (booked|scheduled|down for|all set for)'
    - ^booked($| for| you)|^{booking} ({booked}|confirmed)( successfully| for .*)?$
    - '{was} successfully {booked}|successfully {booked}'
  change:
    - '{i} {changed} (your|it|you|the)|successfully {changed}'
  replacement:
    - ({i} ({made}|shipped|ordered)|{i_am} (sending|shipping|arranging)) {the}(replacement|new one)
    - (a|the|your) (replacement|new one) … ({was} ({made}|shipped|ordered)|is on (its|the) way)
  other:
    - (i've|i have|we've|i just|i already|i went ahead and){just} (?!{harmless}\b|.* (below|above))(\w+ed|sent(?! you (our|the) )|reset|set up|put|frozen) (your?|it|the|an?|this|that)
    - (has|have) been successfully (?!delivered|shipped|paid|processed|received)\w+|your … (has|have){just} been (reset|activated|deactivated|unlocked|blocked|paused|frozen|applied|added|removed|deleted|created|issued|renewed|resent)
  refund:
    - ({i}|{was}) (refunded|reimbursed)|{i_am} refunding|^refunded$
    - ({i} {made}|{i_am} (processing|issuing|sending)) {the}{refund}
    - '{refund} … ({was} {made}|is {made}$|is on (its|the) way|went through|has gone through)'
    - ^{refund} … {made}( successfully)?$
    - '{money} … ({was} (returned|credited|sent back)|is on its way back)'
    - '{i} (credited|reversed {the}(charge|payment)|(sent|put) {the}{money} back)'
  cancellation:
    - ({i}|successfully|that's|it's) {cancelled}|{i_am} cancell?ing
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
described:
  cancellation:
    - ({was}|your \w+ … is) {cancelled}
  booking:
    - (your (\S+ ){0,2}{booking}|the (appointment|booking|reservation)) … ({was}|is|are) ({booked}|confirmed|set for)
  change:
    - your (\S+ ){0,2}({booking}|address|e-?mail|phone|number|name|plan|subscription|order|flight|details|date)(?! status| tracking) … {was} {changed}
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
names:
  refund: refund\w*|reimburs\w+|money back
  cancellation: cancel\w*|voided
  booking: book\w*|appointments?|reserv\w+|(re)?schedul(e|ed|ing)
  change: chang\w+|updat\w+|modif\w+|edit|move|upgrad\w+|reschedul\w+|switch
  replacement: replac\w+|reship\w*
negation: none|neither|not|no|never|nothing|cannot|\w+n't|unable
condition: if|once|when|as soon as|unless|provided|until|in (that|this|which) case|after(?! (review|check|look)ing)
hedge: can|could|may|might|would|whether|check|make sure|ensure|said|say|means|mentioned|why|(that|which)$
threshold: over|above|under|below|up to [$€£]|more than|less than
awaiting: (for|pending|awaiting) (approval|review)
requested: requested|request|submitted
reported: (reply|say|confirm|pay) (\S+ ){0,3}and|(since|because|appears|seems|sorry) … {was}|(flight|train|event|concert|show|match)s? (\S+ )?(was|were)|by the
confirming: please confirm|(like|want) (me )?to (proceed|go ahead)|(shall|should|can|may) i (proceed|go ahead)
in_full: in full|fully|full (refund|amount)|whole|entire
unfinished: denied|declined|refused|rejected|failed|error|pending|request(ed)?|awaiting|waiting|not?|non|\w+able|eligible|expired|processing|progress|review|reversed|due|refund cancell?ed|unknown
theirs: sorry (about|for)|you('ve| have)? (said|say|mention(ed)?|asked|requested|wanted|want|prefer|told|gave|wrote|indicated|proposed|suggested)|you'd like|budget|your (request|preference|preferred|limit)|according to you|fully booked|unavailable|taken|closed|instead of
supposing: under|below|less than|within|^ ?up to|(order|purchase|cart|basket|budget|spend\w*) (of|at)|on an?|(for|with) an?|spend
paying: coupon|saves?|refund\w*|pay|paid|costs?|price|fees?|charged?|credit|voucher|discount|off|back|total|cashback|penalty
linking: to|for|back|in|on|per|and|or|as
