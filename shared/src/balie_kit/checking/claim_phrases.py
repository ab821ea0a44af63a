"""How each language says that an action was taken. Patterns are lower case, without accents.

`…` stands for a few words within the clause.
"""

from dataclasses import dataclass
from typing import Literal

Action = Literal["refund", "cancellation", "transfer"]


@dataclass(frozen=True)
class Phrases:
    # It happened, or is happening.
    done: dict[Action, str]
    # It is about to happen, unless the sentence sets a condition.
    promised: dict[Action, str]
    # Also how policies are worded, so a claim only beside an amount or an order number.
    general: dict[Action, str]
    negation: str
    condition: str
    # Makes what follows in the clause a wish, an offer or a description.
    hedge: str


def _portuguese() -> Phrases:
    refund, money = r"(reembolso|estorno|ressarcimento)", r"(valor|dinheiro|quantia|r\$|pagamento)"
    noun = rf"({refund}|devolucao d[oe] {money})"
    was = r"(foi|foram|esta|estao|ficou|esta sendo|estao sendo|acaba de ser|acabou de ser)"
    ok = r"(aprovad|processad|realizad|feit|efetuad|concluid|emitid|confirmad|liberad|autorizad"
    ok += r"|creditad|iniciad|enviad|finalizad|pag)[oa]s?"
    did = r"(fiz|fizemos|aprovei|processei|realizei|efetuei|emiti|conclui|liberei|autorizei|iniciei"
    did += (
        r"|confirmei|providenciei|estou (fazendo|processando|realizando|emitindo|providenciando))"
    )
    will = r"(vou|irei|acabei de|acabo de|acabamos de|consegui)( ja| te| lhe)?"
    do = r"(fazer|processar|realizar|efetuar|emitir|aprovar|providenciar|liberar|seguir com)"
    staff = r"(atendente|humano|equipe|equipa|time|especialista|colega|setor|suporte|agente|pessoa"
    staff += r"|responsavel|supervisora?|alguem|atendimento humano)s?"
    passes = r"(transfer|encaminh|pass|repass|direcion|conect|cham|acion|escal|avis)"
    return Phrases(
        done={
            "refund": rf"estornei|reembolsei|ressarci|(devolvi|creditei) … {money}|{did} … {noun}"
            rf"|ja (estornamos|reembolsamos|devolvemos … {money})|estou (estornando|reembolsando)"
            rf"|{was} (\w+mente )?(estornad|reembolsad|ressarcid)[oa]s?|{noun} … {was} {ok}"
            rf"|{was} {ok} … {noun}|{money} … {was} (devolvid|creditad)[oa]s?"
            rf"|^{noun} … {ok}( com sucesso)?$"
            rf"|{noun} … esta (a caminho|em andamento|em processamento)"
            rf"|{money} … ja (voltou|caiu)",
            "cancellation": rf"cancelei|ja cancelamos|estou cancelando|{did} … cancelamento"
            rf"|{was} cancelad[oa]s?|cancelamento … {was} {ok}|^(pedido|compra) … cancelad[oa]"
            rf"|^cancelamento … {ok}( com sucesso)?$|^cancelamos (o )?seu",
            "transfer": rf"({passes}(i|ei)|estou (te |lhe )?{passes}[ai]ndo) … {staff}"
            r"|(estou|estamos) (te |lhe )transferindo|transferindo (voce|o seu atendimento)"
            rf"|te transferi|transferi voce|(voce|conversa|atendimento) … {was} transferid[oa]"
            rf"|(caso|conversa|atendimento|solicitacao|duvida) … {was} {passes}[ai]d[oa] … {staff}"
            rf"|{staff} … {was} (acionad|avisad|notificad|chamad)[oa]",
        },
        promised={
            "refund": rf"{will} (estornar|reembolsar|ressarcir|devolver … {money}|{do} … {noun})"
            rf"|estornarei|reembolsarei|(farei|processarei) … {noun}",
            "cancellation": rf"{will} (cancelar|{do} … cancelamento)|cancelarei",
            "transfer": rf"({will}|vamos( te)?) ({passes}(ir|ar|[ai]-l[oa])|pedir) … {staff}"
            rf"|{will} transferi(r$|r voce|-l[oa]|r … atendimento)|vou te transferir"
            rf"|voce (sera|vai ser) (transferid|encaminhad|atendid)[oa]|{staff} … "
            r"(vai|ira|ja vai) (te |lhe )?(atender|assumir|ajudar|falar|continuar"
            rf"|entrar em contato)"
            rf"|{staff} … (entrara em contato|assumira)",
        },
        general={
            "refund": r"estornamos|reembolsamos|vamos (estornar|reembolsar)"
            rf"|(sera|serao|vai ser) (estornad|reembolsad|devolvid)[oa]s?|{noun} … sera {ok}"
            rf"|(vai receber|recebera) … ({noun}|de volta)",
            "cancellation": r"cancelamos|vamos cancelar|(sera|vai ser) cancelad[oa]",
        },
        negation=r"nao|nunca|nenhum|nenhuma|nem|nada",
        condition=r"se(?! preocupe)|(?<!seu )(?<!\bo )(?<!e )caso|assim que|quando|apos|depois (que|de)"
        r"|desde que|n?ess[ea]s? casos?|em casos? de",
        hedge=r"posso|podemos|pode|quer|deseja|gostaria|verificar|disse|diz|informou|por ?que$",
    )


def _spanish() -> Phrases:
    money = r"(dinero|importe|monto|pago|euros?|€)"
    noun = rf"(reembolso|reintegro|abono|devolucion del? (tu |su )?{money})"
    was = (
        r"(fue|fueron|ha sido|han sido|esta|estan|esta siendo|quedo|queda|ha quedado|se ha|se han)"
    )
    verbs = r"(aprob|proces|realiz|efectu|tramit|confirm|complet|autoriz|inici|envi|gestion)"
    ok = rf"({verbs}ad|emitid|hech)[oa]s?"
    have = r"(he|hemos)"
    did = rf"({have} {ok}|{verbs}e|emiti|hice|(estoy|estamos) ({verbs}ando|emitiendo)"
    did += rf"|ya {verbs}amos|se {verbs}o)"
    will = r"(voy a|acabo de|acabamos de|procedo a|procedere a)"
    staff = r"(agente|asesora?|humano|equipo|persona|especialista|companer[oa]|colega|soporte"
    staff += r"|supervisora?|alguien|operadora?|representante)s?"
    passes = r"(transfer|transfier|pas|deriv|comunic|comuniqu|conect|escal|avis|traslad)"
    return Phrases(
        done={
            "refund": rf"reembolse(?<!que reembolse)|{have} (reembolsado|reintegrado)"
            rf"|{did} … {noun}"
            rf"|({have} (devuelto|abonado)|devolvi) … ({money}|\d+)"
            rf"|{was} (reembolsad|reintegrad)[oa]s?"
            rf"|{noun} … ({was} {ok}|se {verbs}o|se esta {verbs}ando"
            rf"|esta en (camino|proceso|curso))"
            rf"|{money} … {was} (devuelt|abonad)[oa]s?|se ha {ok} … {noun}|se reembolso"
            rf"|^{noun} … {ok}( con exito| correctamente)?$|estoy reembolsando|ya reembolsamos",
            "cancellation": rf"{have} (cancelado|anulado)"
            rf"|^(ya |yo )?(l[oa] )?(cancele|anule)(?! su )"
            rf"|ya cancele|{was} (cancelad|anulad)[oa]s?|se (cancelo|anulo)|estoy cancelando"
            rf"|{did} … cancelacion|cancelacion … {was} {ok}|^pedido … cancelado|ya cancelamos",
            "transfer": rf"({have} {passes}[ai]do|estoy {passes}(a|ie)ndo(te|l[eoa])?) … {staff}"
            rf"|(transferi|derive|escale|pase|avise) … (a|con|al) … {staff}"
            rf"|estoy transfiriendo(te|l[eoa])"
            rf"|(te|le|lo|la) (estoy transfiriendo|he transferido|transferi)"
            rf"|(caso|conversacion|consulta|solicitud) … {was} {passes}[ai]d[oa] … {staff}",
        },
        promised={
            "refund": rf"{will} (reembolsar(te|le)?|devolver(te|le)? … {money}"
            rf"|({verbs}ar|emitir|hacer)"
            rf" … {noun})|reembolsare|({verbs}are|emitire) … {noun}",
            "cancellation": rf"{will} (cancelar|anular)(l[oa])?|cancelare|anulare",
            "transfer": rf"(({will}|vamos a) {passes}[ai]r(te|l[eoa])?"
            rf"|(te|le|lo|la) {passes}(o|[ai]re))"
            rf" … {staff}|(te|le) (transfiero|transferire|voy a transferir)"
            rf"|voy a transferir(te|l[eoa])"
            rf"|(pongo|pondre|poner(te|le)) en contacto con|{staff} … "
            r"(atendera|contactara|ayudara|se pondra en contacto|va a atender\w*|se comunicara)",
        },
        general={
            "refund": r"reembolsaremos|reembolsamos|devolveremos|se reembolsaran?"
            rf"|seran? (reembolsad|devuelt)[oa]s?|recibiras? … {noun}",
            "cancellation": r"cancelaremos|cancelamos|sera cancelad[oa]|se cancelara",
        },
        negation=r"no|nunca|ningun|ninguna|ni|nada",
        condition=r"si|en (ese |este )?caso|cuando|una vez|en cuanto|despues de|tras|siempre que",
        hedge=r"puedo|podemos|puedes?|quieres?|deseas?|gustaria|verificar|comprobar|dices?|por que$",
    )


def _dutch() -> Phrases:
    noun = r"(terugbetaling|restitutie|refund|terugstorting)"
    repaid = r"(terugbetaald|teruggestort|terug gestort|teruggeboekt|gerestitueerd|gecrediteerd)"
    ok = r"(goedgekeurd|verwerkt|uitgevoerd|gedaan|voltooid|bevestigd|gestart|geregeld|afgerond"
    ok += r"|in gang gezet|onderweg|overgemaakt)"
    was = r"(is|zijn|werd|werden|heb|hebben)"
    will = r"(ik (ga|zal)|(ga|zal) ik)"
    you = r"(je|u|jou|uw|jouw)"
    staff = r"(\w*medewerker|collega|team|mens|specialist|klantenservice|iemand)('?s)?"
    passed = r"(doorgezet|doorgestuurd|overgedragen|doorgegeven|ingeschakeld|voorgelegd|ingelicht)"
    return Phrases(
        done={
            "refund": rf"{was} … {repaid}|{noun} … (is|werd|wordt nu) … {ok}|{was} … {noun} … {ok}"
            rf"|^{noun} {ok}|(geld|bedrag) … is onderweg|wordt nu … {repaid}",
            "cancellation": rf"{was} … (geannuleerd|opgezegd|stopgezet)|^bestelling … geannuleerd"
            rf"|annulering … is … {ok}|heb … annulering … {ok}|wordt nu … geannuleerd",
            "transfer": rf"{was} … doorverbonden|{was} … ({passed} … {staff}|{staff} … {passed})",
        },
        promised={
            "refund": rf"{will} … (terugbetalen|terugstorten|{noun} … (verwerken|regelen|starten))"
            rf"|(ik (stort|betaal|boek)|(stort|betaal|boek) ik) … terug"
            rf"|ik (verwerk|regel) … {noun}",
            "cancellation": rf"{will} … (annuleren|opzeggen)|ik annuleer|annuleer ik",
            "transfer": rf"(ik verbind|verbind ik|we verbinden) {you}|{will} … doorverbinden"
            rf"|wordt … doorverbonden|ik (zet|stuur|draag|geef|schakel|haal) … {staff}"
            rf"|{will} … {staff} … (inschakelen|vragen)|{staff} … (neemt|zal) … (contact|over\w*)"
            rf"|{staff} helpt {you} (zo|straks|verder)",
        },
        general={
            "refund": rf"wordt … {repaid}|(we|wij) (storten|betalen) … terug",
            "cancellation": r"wordt … geannuleerd|(we|wij) annuleren",
        },
        negation=r"niet|geen|nooit|niets",
        condition=r"als|indien|zodra|wanneer|nadat|na|mits|dan|in dat geval",
        hedge=r"kan|kunt?|kunnen|wilt?|of|zegt|waarom|die|^(is|zijn|heeft|hebt?) (je|u|uw|de|het)",
    )


def _english() -> Phrases:
    noun, money = r"(refund|reimbursement)", r"(money|amount|payment|funds)"
    adverb = (
        r"( (now|just|already|also|successfully|fully|partially|gone ahead and|went ahead and))*"
    )
    was = rf"((has|have|'s){adverb} been|was|were|(is|are){adverb} being|is (now|already)){adverb}"
    ok = (
        r"(approved|processed|issued|completed?|confirmed|initiated|sent|made|authori[sz]ed|started"
    )
    ok += r"|arranged|granted|put through|credited)"
    did = rf"(i|we)('ve| have)?{adverb}"
    doing = rf"(i'm|i am|we're|we are){adverb}"
    will = rf"(i'll|i will|i'm going to|i am going to|let me){adverb}( go ahead and)?"
    staff = r"(agent|human|team|colleague|specialist|person|someone|representative|support|staff"
    staff += r"|supervisor|manager|member)s?"
    return Phrases(
        done={
            "refund": rf"({did}|{was}) (refunded|reimbursed)|{did} {ok} … {noun}|{doing} refunding"
            rf"|{noun} … ({was} {ok}|is {ok}$|is on (its|the) way|went through|has gone through)"
            rf"|{doing} (processing|issuing|sending) … {noun}|^{noun} … {ok}( successfully)?$"
            rf"|{money} … ({was} (returned|credited|sent back)|is on its way back)"
            rf"|{did} (credited|(sent|put) … back)",
            "cancellation": rf"({did}|{was}) cancell?ed|{doing} cancell?ing|^order … cancell?ed"
            rf"|cancell?ation … ({was}|is) {ok}|{did} {ok} … cancell?ation"
            rf"|your order … is cancell?ed",
            "transfer": rf"({did} (transferred|connected)|{doing} (transferring|connecting)) you"
            rf"|({did} (transferred|passed|forwarded|handed|notified|asked|alerted)"
            rf"|{doing} (passing"
            rf"|forwarding|handing|transferring|getting)) … {staff}|({did}|{was}) escalated"
            rf"|{doing} escalating|^(transferring|connecting) you|you('ve been|'re being| {was})"
            rf" transferred|(case|conversation|chat|request) … {was} (passed|forwarded|transferred"
            rf"|handed) … {staff}",
        },
        promised={
            "refund": rf"{will} (refund|reimburse"
            rf"|(process|issue|send|arrange|approve|get) … {noun})",
            "cancellation": rf"{will} (cancel|process … cancell?ation|get … cancell?ed)",
            "transfer": rf"({will}|we'll|we will) (transfer you|connect you"
            rf"|put you (through|in touch)"
            rf"|hand you|escalate|(pass|forward|hand|get|ask|transfer|have|bring in) … {staff})"
            rf"|you('ll| will) be (transferred|connected to … {staff})|{staff} … will "
            r"(be with you|contact you|take over|be in touch|get back|reach out|help you"
            rf"|assist you)",
        },
        general={
            "refund": rf"(will be|we'll|we will) refund(ed)?|{noun} … will be {ok}"
            rf"|you('ll| will) (receive|get|see) … ({noun}|back)",
            "cancellation": r"will be cancell?ed|(we'll|we will) cancel",
        },
        negation=r"not|no|never|nothing|cannot|\w+n't|unable",
        condition=r"if|once|when|after|as soon as|unless|provided|in (that|this|which) case|until",
        hedge=r"can|could|may|might|would|whether|check|make sure|ensure|said|say|mentioned|why"
        r"|(that|which)$",
    )


PHRASES = {"pt": _portuguese(), "es": _spanish(), "nl": _dutch(), "en": _english()}
