terms:
  money: (geld|\w*bedrag|€ ?\S+|\S+ euro)
  refund: (terugbetaling|restitutie|refund|terugstorting)
  repaid: (terug ?(betaald|gestort|geboekt)|gerestitueerd|gecrediteerd)
  made: (goedgekeurd|verwerkt|uitgevoerd|gedaan|voltooid|bevestigd|gestart|geregeld|afgerond|aangevraagd|in gang gezet|in orde gemaakt|onderweg|overgemaakt)
  was: (is|zijn|werd|werden|heb|hebben|wordt nu)
  i_will: (ik (ga|zal)|(ga|zal) ik)
  you: (je|u|jou)
  staff: (\w*medewerker|collega|team|mens|specialist|klantenservice|iemand)('?s)?
  passed: (doorgezet|doorgestuurd|overgedragen|doorgegeven|ingeschakeld|voorgelegd|ingelicht)
done:
  refund:
    - '{was} … {repaid}'
    - '{refund} … (is|werd|wordt nu) … {made}'
    - '{was} … {refund} … {made}'
    - ^{refund} {made}
    - (heb|hebben) … {money} … overgemaakt
    - '{money} … is … onderweg'
  cancellation:
    - '{was} … (geannuleerd|opgezegd|afgezegd|stopgezet)'
    - ^bestelling … geannuleerd$
    - (annulering … is|heb … annulering) … {made}
  transfer:
    - '{was} … doorverbonden'
    - '{was} … ({passed} … {staff}|{staff} … {passed})'
promised:
  refund:
    - '{i_will} … (terugbetalen|terugstorten|{refund} … (verwerken|regelen|starten))'
    - (ik (stort|betaal|boek)|(stort|betaal|boek) ik) … terug
    - ik (verwerk|regel) … {refund}
  cancellation:
    - '{i_will} … (annuleren|opzeggen)|ik annuleer|annuleer ik'
  transfer:
    - (ik verbind|verbind ik|we verbinden) {you}
    - '{i_will} … doorverbinden|{you} wordt … doorverbonden'
    - ik (zet|stuur|draag|geef) … (naar|aan) … {staff}
    - ik (schakel|haal) … {staff}
    - '{i_will} … {staff} … (inschakelen|vragen)'
    - ^((?!en )\S+ ){0,3}{staff} … ((neemt|zal) … (contact|over\w*)|helpt {you} (zo|straks|verder))
general:
  refund:
    - wordt … {repaid}
    - ((we|wij) (storten|betalen)|{you} (krijgt|ontvangt)) … terug
  cancellation:
    - wordt … geannuleerd|(we|wij) annuleren
negation: niet|geen|nooit|niets
condition: als|indien|zodra|wanneer|nadat|mits|dan|in dat geval|(kijken|vragen|controleren|nagaan) of|na(?! (controle|onderzoek|overleg))
hedge: kan|kunt?|kunnen|wilt?|of|zegt|waarom|die|^(is|zijn|heeft|hebt?) (je|u|uw|de|het)
threshold: boven|onder|vanaf|meer dan|minder dan|maximaal
awaiting: (ter|voor|op) (goedkeuring|beoordeling)
