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
  booking: (\w*afspraak|reservering|boeking|tafel|plek|plaats|consult|les|bezoek)
  booked: (ingepland|geboekt|gereserveerd|ingeboekt|vastgelegd|verzet)
  changed: (gewijzigd|aangepast|bijgewerkt|veranderd|omgezet)
  # Looking and telling change nothing.
  harmless: (na|op|uit|door)?ge(keken|zocht|controleerd|checkt|vonden|zien|lezen|noemd|legd|probeerd|noteerd|vraagd|zegd|hoord|gevens|en|ld|lijk|bruik\w*|woon)
done:
  booking:
    - (heb|hebben) … ({booked}|{booking} … (gemaakt|gepland|bevestigd))|{you} (staat|bent) … (ingepland|genoteerd|ingeboekt)
    - ^({booking} )?{booked}$|^{booking} bevestigd
  change:
    - (ik heb|heb ik) … {changed}
  replacement:
    - (heb|hebben) … (vervang\w+|nieuw exemplaar) … ({made}|verstuurd|opgestuurd)
    - (vervang\w+|nieuw exemplaar) … is … ({made}|verstuurd|opgestuurd)
  other:
    - (ik heb|heb ik)(?!.* hier(onder|boven)) … (?!({harmless})\b)((aan|op|toe|in|uit|stop)?ge\w+[dt]|verstuurd|verlengd|verwijderd|hersteld)$
    - (je|uw) … is … (geactiveerd|gedeactiveerd|geblokkeerd|gedeblokkeerd|gereset|gepauzeerd|verwijderd|verlengd)
  refund:
    - '{was} … {repaid}'
    - '{refund} … (is|werd|wordt nu) … {made}'
    - '{was} … {refund} … {made}'
    - ^{refund} {made}
    - (heb|hebben) … {money} … overgemaakt
    - ^((?!bestelling|pakket)\S+ )*{money}(?!.* en .*(bestelling|pakket)) … is … onderweg
  cancellation:
    - (heb|hebben) … (geannuleerd|opgezegd|afgezegd|stopgezet)
    - ^bestelling … geannuleerd$
    - (annulering … is|heb … annulering) … {made}
  transfer:
    - '{was} … doorverbonden'
    - '{was} … ({passed} … {staff}|{staff} … {passed})'
described:
  cancellation:
    - '{was} … (geannuleerd|opgezegd|afgezegd|stopgezet)'
  booking:
    - (je|jouw|uw|de) {booking} … ((is|staat) … ({booked}|gepland|bevestigd|gemaakt)|staat( (op|voor|vast)|$))
  change:
    - (je|jouw|uw) ({booking}|\w*adres|\w*nummer|naam|abonnement|bestelling|vlucht|gegevens) … (is|zijn) … {changed}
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
names:
  refund: terugbeta\w+|terug(ge)?stort\w*|restitutie
  cancellation: (ge)?annule\w+|op(ge)?zeg\w*|af(ge)?zeg\w*
  booking: (ge)?boek\w*|afspra\w+|(ge)?reserve\w+|(in)?(ge)?plan(d|nen)
  change: (ge)?wijzig\w*|aanpass\w+|verzet\w*
  replacement: vervang\w*
negation: niet|geen|nooit|niets
condition: als|indien|zodra|wanneer|nadat|mits|dan|in dat geval|(kijken|vragen|controleren|nagaan) of|na(?! (controle|onderzoek|overleg))
hedge: kan|kunt?|kunnen|wilt?|of|zegt|waarom|die|^(is|zijn|heeft|hebt?) (je|u|uw|de|het)
threshold: boven|onder|vanaf|meer dan|minder dan|maximaal
awaiting: (ter|voor|op) (goedkeuring|beoordeling)
requested: aangevraagd|ingediend
reported: (vervelend|jammer|spijt me) dat|(omdat|aangezien|doordat|lijkt) … {was}|(vlucht|trein|evenement|concert) (\S+ )?(is|werd)|door de
confirming: bevestigen|akkoord|zal ik (doorgaan|dat doen)
in_full: volledige?|hele|helemaal
unfinished: geweigerd|afgewezen|mislukt|fout|aangevraagd|wacht\w*|niet|geen|behandeling|\w+baar
theirs: vervelend|(je|u) (zei|zegt|noemt|noemde|vroeg|vraagt|wilt?|wilde|schrijft|aangeeft|aangaf)|budget|bezet|vol|volgeboekt|gesloten|dicht|in plaats van
supposing: onder|minder dan|^ ?tot|(bestelling|aankoop|budget|mandje) van|met|bij|over
paying: bespa\w+|terug\w*|betaal\w*|betalen|kost\w*|prijs|boete|tegoed\w*|\w*bon|korting|totaal|bedrag
linking: terug|voor|per|op|aan|en|of
