"""Which of Balie's four languages a message is in.

Statistical detectors need a sentence or two, and chat messages are often one word with no accents.
So everyday words vote, and a word that is not listed votes by its spelling.
"""

import re
import unicodedata
from functools import lru_cache

LANGUAGES = ("pt", "nl", "es", "en")

# Without accents. A word that belongs to several languages is listed under each, and one that
# belongs to all of them ("ok", "online", "whatsapp") under none. Nor are names such as Pix
# and boleto listed: customers use them in every language.
_WORDS = {
    "pt": """
        a o as os um uma uns umas de do da dos das em no na nos nas num numa ao aos por pelo pela
        pelos pelas para pra pro com sem sobre entre ate desde apos e ou mas porque pois se que
        como quando onde quem qual quais quanto quanta quantos quantas cade eu voce voces vc vcs
        ele ela eles elas me te lhe mim comigo meu minha meus minhas seu sua seus suas teu nosso
        este esta estes estas esse essa esses isso isto deste desta desse dessa disso neste nesse
        sou sao era foi foram ser sera seria estou to ta estao estava estar tem tenho temos ter
        tinha teria ha vou vai vamos pode podem posso poderia podia consigo consegui quero queria
        gostaria preciso precisa deve devem devo faco faz fazer fiz feito sei saber dizer falar ver
        dar fica sim nao nunca ja ainda agora hoje ontem amanha aqui ai la muito muita mais menos
        tambem tbm tb so bem bom boa tudo todo toda todos todas nada algo algum alguma alguem outro
        outra mesmo entao depois antes sempre oi oie oii ola opa eai alo tchau dia dias tarde noite
        obrigado obrigada obrigadao obg brigado brigada valeu vlw blz beleza pfv pq favor desculpa
        desculpe certo claro otimo perfeito entendi combinado ajuda ajudar duvida pergunta pedido
        pedidos compra comprar comprei paguei pagar pagamento pago recebi receber chegou chega veio
        entrega entregam entregue envio frete prazo rastreio rastrear troca trocar devolver
        devolucao reembolso estorno cancelar produto produtos preco custa valor dinheiro cartao
        conta senha endereco loja atendente atendimento pessoa humano gente
        garantia desconto cupom nota quebrado defeito errado atrasado problema funciona aceita
        aceitam vendem horario numero novo nova tempo vez vezes ano anos mes meses semana dois duas
        abre abrem aberto fecha fecham fechado atendem horas segunda terca quarta quinta sexta
        sabado domingo feriado demora parcela parcelar tamanho
    """,
    "es": """
        a el la los las lo un una unos unas de del al en por para con sin sobre entre hasta desde
        hacia segun y o pero mas porque pues si se que como cuando donde quien quienes cual
        cuales cuanto cuanta cuantos cuantas yo tu usted ustedes ud vos ella ellos me te le les nos
        mi mis tus su sus nuestro este esta estos estas ese esa esos eso esto soy es eres son era
        fue fueron ser sera seria estoy estan estaba estar tiene tienen tengo tienes tener tenia
        ha han he has hay habia voy va vamos puede pueden puedo puedes podria podia pude quiero
        queria quisiera gustaria necesito necesita debe deben debo hago hace hacer hice hizo hecho
        saber decir hablar ver dar no nunca ya aun todavia ahora hoy ayer manana aqui ahi muy
        mucho mucha muchas muchos menos tambien solo bien buen bueno buena buenos buenas todo toda
        todos todas nada algo algun alguna alguien otro otra mismo entonces despues antes siempre
        hola holi adios chao luego dia dias tarde tardes noche noches gracias porfa favor perdon
        disculpa disculpe vale claro listo perfecto entiendo acuerdo ayuda ayudar duda pregunta
        pedido pedidos compra comprar compre pague pagar pago recibi recibir recibido llego llega
        llegado entrega entregado envio envios envian plazo seguimiento rastrear cambio cambiar
        devolver devolucion reembolso cancelar producto productos precio cuesta valor dinero
        tarjeta cuenta contrasena direccion tienda agente asesor persona humano gente paquete
        garantia descuento cupon factura roto rota retraso problema funciona aceptan venden
        horario numero nuevo nueva tiempo vez veces ano anos mes meses semana dos correo tarda
        abre abren abierto cierra cierran cerrado atienden horas lunes martes miercoles jueves
        viernes sabado domingo festivo demora cuotas talla
    """,
    "nl": """
        de het een van in op aan met voor naar bij uit over om te tot door zonder na per binnen en
        of maar want omdat als dan dat dit die deze er hoe wat waar wie wanneer waarom welk welke
        hoeveel hoelang ik je jij jullie u uw we wij ze zij hij me mij mijn jouw ons onze hun ben
        bent is zijn was waren word wordt worden werd heb hebt heeft hebben had kan kun kunt kunnen
        wil wilt willen moet moeten mag mogen zal zou ga gaat gaan kom komt krijg krijgen doe doen
        doet weet staat blijft werkt duurt kost kosten ja nee niet geen nooit al nog nu vandaag
        gisteren morgen hier daar veel heel meer ook wel even graag goed alles iets niets iemand
        ander andere lang laat weer hoi hallo doei dag dagen goedemorgen goedemiddag goedenavond
        goedendag goeiemorgen goeiedag ziens groetjes bedankt dank dankjewel dankuwel dankje
        alsjeblieft alstublieft aub sorry prima klopt akkoord duidelijk help hulp helpen vraag
        bestelling bestellen besteld gekocht betalen betaald betaling ontvangen bezorgd bezorging
        levering levertijd verzending verzendkosten pakket pakketje ruilen retour retourneren terug
        terugsturen annuleren product prijs geld rekening wachtwoord adres winkel medewerker mens
        spreken garantie korting factuur kapot verkeerd probleem klacht openingstijden open nummer
        nieuw nieuwe tijd keer jaar maand week twee afspraak maken account status
        geopend gesloten dicht uur maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
        accepteren verkopen bezorgen leveren maat
    """,
    "en": """
        a an the of in on at to for from with without by about into over after before per and or
        but because if so as than then that this these those there how what where who when why
        which whats wheres i im ive you your we our they their he she it its me my us am is are was
        were be been being has have had do does did can cant cannot could will would should may
        dont doesnt didnt isnt hasnt havent wont want need like get got go going know make take see
        tell talk speak use using yes yeah yep no nope not never still yet already now today
        yesterday tomorrow here much many very more also just good all any some something nothing
        someone anyone other another long late again hi hello hiya bye goodbye day days morning
        afternoon evening night thanks thank thx cheers please pls plz sorry sure great perfect
        help question order orders ordered buy bought pay paid payment receive received arrive
        arrived delivery delivered ship shipping shipped tracking track package parcel exchange
        return returns back refund cancel product price cost money card account password address
        store agent human person warranty discount invoice broken damaged wrong problem issue work
        works hours open number new time year month week one two change status up out
        accept sell offer deliver available free size close closed monday tuesday wednesday
        thursday friday saturday sunday call guys
    """,
}
# Said in every language when they stand alone.
_NEUTRAL_ALONE = frozenset("no a e o i u sorry status account open".split())  # noqa: SIM905

# Tried on the word as typed, so that accents count when they are there.
_SPELLING = {
    "pt": r"[ãõçâêô]|(ao|oes|ais|eis|agem|dade|dades|eir[oa]s?|ei|ou|vel|aram|amento)$|[ln]h[aeo]",
    "es": r"ñ|(ci[oó]n|ciones|dad|mientos?|ill[oa]s?|aron|ieron|ón|aje)$|^ll|[cfmnp]ue[nrsv]",
    "nl": r"ij|aa|uu|sch[aeiouor]|ieuw|(heid|ingen|eren|elen|tie|ties|tje|ken|gen)$|^ge.{3,}[dt]$",
    "en": r"th|^wh|ght|(tions?|ly|[^aeiou]ed|ness|ould|ity|ous|ay|ck|ow)$|^sh",
}
_SPELLING_VOTE = 0.5
_MIN_LEAD = 0.5

_NOT_PROSE = re.compile(r"(?<!\S)(?=\S*[\d@/_])\S+")
_WORD = re.compile(r"[^\W\d_]+")
_STRETCHED = re.compile(r"(.)\1{2,}")  # oiiii
_SAMPLE_CHARACTERS = 1000


def detect_language(text: str) -> str | None:
    """One of `LANGUAGES`, or None when the text does not tell."""
    sample = unicodedata.normalize("NFC", text[:_SAMPLE_CHARACTERS]).lower()
    words = _WORD.findall(_NOT_PROSE.sub(" ", sample).replace("'", "").replace("’", ""))
    if _NEUTRAL_ALONE.issuperset(words):
        return None
    scores = dict.fromkeys(LANGUAGES, 0.0)
    scores["es"] += "¿" in sample or "¡" in sample
    scores["pt"] += words[0] == "o"  # Spanish has the word too, but does not open with it
    for word in set(words):
        for language, vote in _votes(word):
            scores[language] += vote
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    return best if scores[best] - scores[second] >= _MIN_LEAD and scores[best] >= 1 else None


def fold(text: str) -> str:
    """Lower case without accents, as people often type."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))


def bare_words(text: str) -> str:
    """Folded, and without punctuation: `Última_Atualização:` is `ultima atualizacao`."""
    return " ".join(re.findall(r"[^\W_]+", fold(text).casefold()))


_VOCABULARY = {language: frozenset(words.split()) for language, words in _WORDS.items()}


@lru_cache(maxsize=4096)
def _votes(word: str) -> tuple[tuple[str, float], ...]:
    plain = _STRETCHED.sub(r"\1", fold(word))
    listed = [language for language in LANGUAGES if plain in _VOCABULARY[language]]
    if word == "é":
        listed = ["pt"]
    if listed:
        return tuple((language, 1.0) for language in listed)
    spelt = [language for language in LANGUAGES if re.search(_SPELLING[language], word)]
    return tuple((language, _SPELLING_VOTE) for language in spelt)
