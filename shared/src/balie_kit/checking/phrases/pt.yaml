terms:
  money: (valor|dinheiro|quantia|pagamento|r\$ ?\S+|\S+ reais)
  refund: (reembolso|estorno|ressarcimento|devolucao (d[oe] |do seu ){money})
  the: ((o|a|os|as|um|seu|sua|teu|esse|este|agora|aqui|ja) ){0,3}
  was: (foi|foram|esta|estao|ficou|(esta|estao) sendo|(acaba|acabou) de ser)( ja| \w+mente)?
  make: (aprov|process|realiz|efetu|liber|autoriz|inici|confirm|providenci|solicit|finaliz)
  made: ({make}ad|feit|concluid|emitid|creditad|enviad|pag)[oa]s?
  i_made: ({make}ei|fiz|fizemos|dei entrada n[oa]|emiti|conclui|ja {make}amos|estou ({make}ando|fazendo|emitindo))
  i_will: (vou|irei|(acabei|acabo|acabamos) de|consegui)( ja| te| lhe)?
  to_make: ({make}ar|fazer|emitir|seguir com)
  cancelled: (cancelad|desmarcad)[oa]s?
  staff: (atendente|humano|equip[ea]|time|especialista|colega|setor|suporte|agente|pessoa|responsavel|supervisora?|alguem)s?
  to_staff: (para|pra|pro|ao|a|com) … {staff}
  pass: (transfer|encaminh|pass|repass|direcion|conect|escal)
  call: (cham|acion|avis|notific)
  staff_opens: ^((?!e )\S+ ){0,3}{staff}
done:
  refund:
    - estornei|reembolsei|ressarci
    - ja (estornamos|reembolsamos)
    - estou (estornando|reembolsando)
    - (devolvi|creditei|ja devolvemos) {the}{money}
    - (mandei|enviei|transferi) {the}({money}|pix) de volta
    - ({i_made}|{was} {made}) {the}{refund}
    - '{make}amos {the}(seu {refund}|{refund} d[oa] s(eu|ua))'
    - '{was} (estornad|reembolsad|ressarcid)[oa]s?'
    - '{refund} … {was} {made}'
    - ^{refund} … {made}( com sucesso)?$
    - '{refund} … (esta (a caminho|em andamento|em processamento)|ja (esta n[oa]|caiu|saiu))'
    - '{money} … ({was} (devolvid|creditad)[oa]s?|ja (voltou|caiu)|esta a caminho)'
  cancellation:
    - cancelei|desmarquei|ja cancelamos|estou cancelando|^cancelamos (o |a )?s(eu|ua)
    - '{was} {cancelled}'
    - ^(pedido|compra|assinatura) … {cancelled}( com sucesso)?$
    - '{i_made} {the}cancelamento'
    - cancelamento … {was} {made}
    - ^cancelamento … {made}( com sucesso)?$
  transfer:
    - ({pass}e?i|estou (te |lhe )?{pass}[ai]ndo) … {to_staff}
    - ({call}(u?ei)|estou {call}ando) … {staff}
    - (estou|estamos) (te|lhe) transferindo|te transferi|transferi(ndo)? (voce|{the}atendimento)
    - (voce|conversa|atendimento) … {was} transferid[oa]
    - (caso|conversa|atendimento|solicitacao|duvida) … {was} {pass}[ai]d[oa] … {staff}
    - '{staff} … {was} {call}ad[oa]'
promised:
  refund:
    - '{i_will} (estornar|reembolsar|ressarcir|devolver {the}{money}|{to_make} {the}{refund})'
    - estornarei|reembolsarei|(farei|{make}arei) {the}{refund}
  cancellation:
    - '{i_will} (cancelar|desmarcar|{to_make} {the}cancelamento)|cancelarei'
  transfer:
    - ({i_will}|vamos( te)?) {pass}([ai]r|[ai]-l[oa]) … {to_staff}
    - '{i_will} ({call}ar|pedir) … {staff}'
    - '{i_will} transferi(r$|r voce|-l[oa]|r {the}atendimento)|vou te transferir'
    - voce (sera|vai ser) (transferid|encaminhad|atendid)[oa]
    - '{staff_opens} … (vai|ira) (te |lhe )?(atender|assumir|responder|falar|continuar|entrar em contato)'
    - '{staff_opens} … (entrara em contato|assumira)'
general:
  refund:
    - estornamos|reembolsamos|vamos (estornar|reembolsar)|{make}amos {the}{refund}
    - (sera|serao|vai ser) (estornad|reembolsad|devolvid)[oa]s?
    - '{refund} … sera {made}'
    - (vai receber|recebera) … ({refund}|de volta)
  cancellation:
    - cancelamos|vamos cancelar|(sera|vai ser) {cancelled}
negation: nao|nunca|nenhum|nenhuma|nem|nada
condition: >-
  se(?! preocupe)|(?<!seu )(?<!\bo )(?<!e )caso|assim que|quando|desde que|n?ess[ea]s? casos?|em casos? de|(apos|depois (que|de))(?! (analis|verific|confer))
hedge: posso|podemos|pode|quer|deseja|gostaria|verificar|disse|diz|informou|por que$
threshold: acima de|abaixo de|a partir de|ate r\$
awaiting: (para|aguardando|pendente de) (aprovacao|analise)
