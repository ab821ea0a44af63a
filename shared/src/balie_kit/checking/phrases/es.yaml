terms:
  money: (dinero|importe|monto|pago|[$€] ?\S+|\S+ ?(euros|pesos|dolares|€))
  refund: (reembolso|reintegro|abono|devolucion del? (tu |su |los )?{money})
  the: ((el|la|los|un|una|tu|su|a|al|con|ya|ahora) ){0,3}
  was: (fue|fueron|han? (sido|quedado)|estan?|esta siendo|qued[oa]|se (te |le )?han?)
  make: (aprob|proces|realiz|efectu|tramit|confirm|complet|autoriz|inici|envi|gestion|solicit)
  made: ({make}ad|emitid|hech|procedid)[oa]s?
  have: (he|hemos)
  i_made: ({have} {made}|{make}é|emiti|hice|(estoy|estamos) ({make}ando|emitiendo)|ya {make}amos|se {make}o|se ha {made})
  i_will: ((voy|procedo|proceder[eé]|he procedido|hemos procedido) a|(acabo|acabamos) de)
  to_make: ({make}ar|emitir|hacer)
  cancelled: (cancelad|anulad)[oa]s?
  staff: (agente|asesora?|humano|equipo|persona|especialista|companer[oa]|colega|soporte|supervisora?|alguien|operadora?|representante)s?
  to_staff: (a|al|con) … {staff}
  pass: (transfer|transfier|pas|deriv|comunic|comuniqu|conect|escal|avis|traslad)
  you: (te|le|lo|la)
  booking: (cita|reserva|turno|hora|consulta|visita|mesa|plaza|sesion|clase)s?
  booked: (re)?(agendad|reservad|programad|concertad)[oa]s?
  changed: (cambiad|actualizad|modificad|corregid)[oa]s?
  # Looking and telling change nothing.
  harmless: (revis|comprob|verific|consult|encontr|busc|mir|explic|indic|mencion|localiz|intent|calcul|coment|anot|confirm|entend|recib|pod|le|s|ten|est)(ad|id|ar|er|ir)o?|ver
done:
  booking:
    - (re)?(agend|reserv|program)é|{have} {booked}|acabo de (re)?(agendar|reservar|programar)|estoy (agendando|reservando)
    - ({have} (confirmado|hecho)|confirmé) {the}{booking}|ya tienes? {the}{booking}
    - ^({booking} )?{booked}( con exito| para .*)?$|^{booking} confirmad[oa]|^(ya )?{was} {booked}
  change:
    - (cambi|actualic|modifiqu)é|{have} {changed}|acabo de (cambiar|actualizar|modificar)|{changed} (con exito|correctamente)
  replacement:
    - '{i_made} {the}(reemplazo|reposicion|sustitucion|reenvio)'
    - (reemplazo|reposicion|sustitucion) … ({was} {made}|esta en camino|va en camino)
  other:
    - he (?!({harmless})\b|.* (abajo|arriba))\w+[ai]do|acabo de (?!({harmless})\b)\w+r|(activ|desactiv|bloque|desbloque|apliqu|gener|registr|elimin|paus|renov)é
    - '{was} (?!entregad|enviad|procesad|recibid)\w+d[oa]s? con exito|(tu|su) … (ha sido|fue|ya esta) (activad|desactivad|bloquead|desbloquead|restablecid|pausad|eliminad|renovad)[oa]'
  refund:
    - reembolsé|ya (te |le )?reembolse
    - '{have} (reembolsado|reintegrado)|estoy reembolsando|ya reembolsamos|se reembolso'
    - ({have} (devuelto|abonado)|devolvi) {the}{money}
    - ({i_made}|{was} {made}) {the}{refund}
    - '{was} (reembolsad|reintegrad)[oa]s?'
    - '{refund} … ({was} {made}|se {make}o|se esta {make}ando|esta en (camino|proceso|curso))'
    - ^{refund} … {made}( con exito| correctamente)?$
    - '{money} … {was} (devuelt|abonad)[oa]s?'
  cancellation:
    - '{have} {cancelled}'
    - cancelé|anulé|ya (l[oa] )?(cancele|anule|cancelamos)
    - se (cancelo|anulo)|estoy cancelando
    - '{i_made} {the}cancelacion|cancelacion … {was} {made}'
    - ^pedido … {cancelled}( con exito| correctamente)?$
  transfer:
    - ({have} {pass}[ai]do|estoy {pass}(a|ie)ndo{you}?) … {to_staff}
    - (transferi|{pass}é) … {to_staff}
    - '{you} (estoy transfiriendo|he transferido|transferi)$|estoy transfiriendo{you}'
    - (caso|conversacion|consulta|solicitud) … {was} {pass}[ai]d[oa] … {staff}
described:
  cancellation:
    - '{was} {cancelled}'
  booking:
    - ((tu|su) {booking}|cita|reserva|visita) … ({was}|queda) ({booked}|confirmad[oa]s?)
  change:
    - ((?<!estado de )(tu|su) ({booking}|pedido|vuelo)|direccion|plan|suscripcion|correo|telefono|(tus|sus) datos) … {was} {changed}
promised:
  refund:
    - '{i_will} (reembolsar{you}?|devolver{you}? {the}{money}|{to_make} {the}{refund})'
    - reembolsar[eé]|({make}ar|emitir)[eé] {the}{refund}
  cancellation:
    - '{i_will} (cancelar|anular){you}?|(cancelar|anular)[eé]'
  transfer:
    - ({i_will}|vamos a) {pass}[ai]r{you}? … {to_staff}
    - '{you} {pass}(o|[ai]r[eé]) … {to_staff}'
    - '{you} (transfiero|transferir[eé]|voy a transferir)$|voy a transferir{you}$'
    - '{you} (atendera|contactara|va a atender) … {staff}'
    - (pongo|pondr[eé]|poner{you}) en contacto con
    - ^((?!y )\S+ ){0,3}{staff} … (atendera|contactara|se pondra en contacto|va a atender\w*|se comunicara)
general:
  refund:
    - reembolsaremos|reembolsamos|devolveremos|se (te |le )?reembolsaran?
    - seran? (reembolsad|devuelt)[oa]s?
    - recibiras? … {refund}
  cancellation:
    - cancelaremos|cancelamos|se cancelara|sera {cancelled}
names:
  refund: reembols\w+|reintegr\w+
  cancellation: cancel\w+|anul\w+
  booking: (re)?agend\w+|reserv\w+|citas?|programad[oa]
  change: cambi\w+|actualiz\w+|modific\w+|reprogram\w+
  replacement: reemplaz\w+|repo(ner|sicion)|sustitu\w+
negation: 'no|nunca|ningun|ninguna|ni|nada'
condition: si|en (ese |este )?caso|cuando|una vez|en cuanto|siempre que|(despues de|tras)(?! (revis|comprob|verific))
hedge: puedo|podemos|puedes?|quieres?|deseas?|gustaria|verificar si|dices?|por que$
threshold: mas de|menos de|a partir de|superiores? a|hasta [$€\d]\S* ?(euros|€)
awaiting: (para|a|pendiente de) (su )?(aprobacion|revision)
requested: solicit\w+|pedi
reported: al \w+r|(como|ya que|porque|puesto que|parece|siento|lamento) … {was}|(vuelo|tren|evento|concierto)s? (\S+ )?(fue|fueron|ha)|por (la aerolinea|el banco|el transportista)
confirming: (me )?confirmas?|procedo|(deseas?|quieres?) (continuar|seguir|que proceda)
in_full: integr[oa](mente)?|totalmente|completo|importe total|todo el
unfinished: denegad[oa]|rechazad[oa]|fallid[oa]|pendiente|solicitad[oa]|espera|sin|revision|curso
theirs: lamento|siento|(dices|dijiste|mencionas|mencionaste|indicas|indicaste|pides|pediste|quieres|querias|prefieres|comentas)|(tu|su|del) presupuesto|ocupad[oa]|complet[oa]|agotad[oa]|cerrad[oa]s?|en (vez|lugar) de
supposing: menos de|debajo de|^ ?hasta|(pedido|compra|carrito|presupuesto)s? (de|es de)|con|gastando|sobre
paying: cupon|ahorr\w+|reembols\w+|devolv\w+|devuelv\w+|pag[oa]r?|cuesta\w*|precio|tarifa|multa|credito|vale|descuento|total|importe
linking: para|de vuelta|por|en|y|o|al?
