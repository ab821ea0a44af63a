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
  booking: (consulta|horario|agendamento|reserva|visita|mesa|vaga|sessao|aula|avaliacao|exame|retorno|consultoria|banho|corte)s?
  booked: (re)?(marcad|agendad|reservad)[oa]s?
  changed: (alterad|atualizad|modificad|corrigid|mudad)[oa]s?
  # Looking and telling change nothing.
  harmless: (verifi|che|expli|bus|indi|identifi)(quei|car)|(consult|encontr|ach|olh|procur|inform|fal|mencion|analis|localiz|tent|pesquis|not|list|calcul|pergunt|coment|revis|pens|anot|cit|separ|pass|confirm)(ei|ar)|ver|conferir|ler|receber|dizer
done:
  booking:
    - (re)?(marquei|agendei|reservei)|ja (agendamos|marcamos|reservamos)|estou (agendando|reservando|marcando)
    - (acabei|acabo) de (re)?(marcar|agendar|reservar)|(confirmei|fiz|garanti) {the}{booking}|deixei … {booked}
    - ^({booking} )?{booked}( com sucesso| para .*| pra .*)?$|^{booking} confirmad[oa]|voce {was} {booked}
    - ^(ja |tudo )?{was} {booked}($| para| pra)
  change:
    - alterei|atualizei|modifiquei|(mudei|troquei|corrigi) (o|a|seu|sua)|(acabei|acabo) de (alterar|atualizar|mudar)
    - '{changed} com sucesso'
  replacement:
    - ({i_made}|enviei|mandei|estou enviando) {the}(reposicao|troca|substituicao|reenvio|outr[oa]$)|reenviei {the}(pedido|produto)
    - (reposicao|substituicao|reenvio|sua troca) … ({was} {made}|esta a caminho)
  other:
    - ja (te |lhe )?(?!({harmless}|sei|dei uma)\b)(\w+ei|fiz|emiti|abri|suspendi|redefini|removi)|(acabei|acabo) de (?!({harmless})\b)\w+r
    - ^(eu )?(ativei|desativei|bloqueei|desbloqueei|apliquei|gerei|emiti|cadastrei|registrei|adicionei|removi|exclui|pausei|tranquei|renovei|reenviei|redefini|liberei|suspendi)
    - (foi|foram) (?!enviad|aprovad|processad|confirmad|recebid)\w+d[oa]s? com sucesso|s(eu|ua) … (foi|ja esta) (ativad|desativad|bloquead|desbloquead|redefinid|pausad|trancad|excluid|renovad)[oa]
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
    - '{money} … ({was} (devolvid|creditad)[oa]s?|ja (voltou|caiu))'
    - ^((?!pedido|compra|encomenda)\S+ )*{money}(?!.* e .*(pedido|compra|encomenda)) … esta a caminho
  cancellation:
    - cancelei|desmarquei|ja cancelamos|estou cancelando|^cancelamos (o |a )?s(eu|ua)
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
described:
  cancellation:
    - '{was} {cancelled}'
  booking:
    - (s(eu|ua) {booking}|consulta|agendamento|reserva|visita) … ({was}|fica) ({booked}|confirmad[oa]s?|garantid[oa]s?)
  change:
    - ((?<!status do )s(eu|ua) ({booking}|pedido|voo)|endereco|cadastro|plano|assinatura|e-?mail|telefone|seus dados) … {was} {changed}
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
    - voce (sera|vai ser) ((transferid|encaminhad)[oa]|atendid[oa] (por|pel[oa]) … {staff})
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
names:
  refund: reembols\w+|estorn\w+|ressarc\w+
  cancellation: cancel\w+|desmarc\w+
  booking: (re)?agend\w+|(re)?marca(r|d[oa]|cao)|reserv\w+|consultas
  change: alter(a|ar|acao|ad[oa])|atualiz\w+|mud(a|ar|anca)|remarc\w+|reagend\w+
  replacement: repo(r|sicao)|substitu\w+|reenvi\w+|troca\w*
negation: nao|nunca|nenhum|nenhuma|nem|nada
condition: >-
  se(?! preocupe)|(?<!seu )(?<!\bo )(?<!e )caso|assim que|quando|desde que|n?ess[ea]s? casos?|em casos? de|(apos|depois (que|de))(?! (analis|verific|confer))
hedge: posso|podemos|pode|quer|deseja|gostaria|verificar|disse|diz|informou|por que$
threshold: acima de|abaixo de|a partir de|ate r\$
awaiting: (para|aguardando|pendente de) (aprovacao|analise)
requested: solicit\w+|pedi|dei entrada
reported: ao \w+r|(como|ja que|porque|pois|parece|sinto muito|lamento|que pena) … {was}|(voo|evento|show|jogo)s? (\S+ )?(foi|foram)|pel[oa] (companhia|transportadora|banco|operadora)
confirming: (posso|podemos) (seguir|prosseguir|confirmar)|confirma|(deseja|quer) (seguir|prosseguir|continuar)
in_full: integral(mente)?|totalmente|valor total|tudo|todo o valor|inteiro
unfinished: negad[oa]|recusad[oa]|rejeitad[oa]|falh\w+|erro|pendente|solicitad[oa]|aguardando|nao|sem|\w+avel|analise|andamento|(reembolso|estorno) cancelad[oa]
theirs: sinto muito|lamento|voce (disse|diz|falou|mencionou|informou|pediu|quer|queria|prefere|citou|comentou|sugeriu|indicou)|(seu|do|no) orcamento|segundo voce|indisponivel|ocupad[oa]|lotad[oa]|esgotad[oa]|fechad[oa]s?|em vez d[eao]s?
supposing: ^ ?ate|abaixo de|menos de|dentro d\w+|carrinho esta em|(pedido|compra|carrinho|orcamento)s? (de|der|for de)|com|gastando|sobre
paying: off|cupom|economiz\w+|reembols\w+|estorn\w+|devolv\w+|pag[oa]r?|custa\w*|preco|taxa|multa|juros|credito|vale|desconto|de volta|total|cashback|frete|valor
linking: para|pra|de volta|n[oa]|por|e|ou|em|ao
