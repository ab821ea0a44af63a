"""The fixed wording that customers get. Any of it can be replaced under `texts:`."""

from string import Formatter
from typing import Annotated

from pydantic import AfterValidator

from balie_agent.config.business import Language

TEXTS: dict[str, dict[str, str]] = {
    "introduction": {
        "pt": "Sou um assistente automático. Para falar com uma pessoa, escreva “atendente”.",
        "nl": "Ik ben een automatische assistent. Typ ‘medewerker’ om een mens te spreken.",
        "es": "Soy un asistente automático. Para hablar con una persona, escribe «agente».",
        "en": "I’m an automated assistant. To reach a person, type “human”.",
    },
    "greeting": {
        "pt": "Olá! Como posso ajudar?",
        "nl": "Hallo! Waarmee kan ik helpen?",
        "es": "¡Hola! ¿En qué puedo ayudarte?",
        "en": "Hello! How can I help?",
    },
    "thanks": {
        "pt": "De nada! Se precisar, é só escrever.",
        "nl": "Graag gedaan! Stuur gerust een bericht als er nog iets is.",
        "es": "¡De nada! Escríbenos si necesitas algo más.",
        "en": "You’re welcome! Just write if you need anything else.",
    },
    "acknowledgement": {
        "pt": "Certo! Se precisar, é só escrever.",
        "nl": "Prima! Stuur gerust een bericht als er nog iets is.",
        "es": "¡De acuerdo! Escríbenos si necesitas algo más.",
        "en": "All right! Just write if you need anything else.",
    },
    "quote": {
        "pt": "Este trecho da nossa central de ajuda pode responder:",
        "nl": "Dit citaat uit onze hulppagina’s geeft mogelijk antwoord:",
        "es": "Este fragmento de nuestro centro de ayuda puede responderte:",
        "en": "This excerpt from our help pages may answer that:",
    },
    "choices": {
        "pt": "Não tenho certeza. É sobre um destes assuntos? Escolha uma opção:",
        "nl": "Ik weet het niet zeker. Gaat het over een van deze onderwerpen? Kies een optie:",
        "es": "No estoy seguro. ¿Es sobre uno de estos temas? Elige una opción:",
        "en": "I’m not sure. Is it about one of these? Pick an option:",
    },
    "choices_button": {"pt": "Ver opções", "nl": "Opties", "es": "Ver opciones", "en": "Options"},
    "talk_to_a_person": {
        "pt": "Falar com uma pessoa",
        "nl": "Een medewerker spreken",
        "es": "Hablar con una persona",
        "en": "Talk to a person",
    },
    "helped_question": {
        "pt": "Isso ajudou?",
        "nl": "Heeft dit geholpen?",
        "es": "¿Te ha ayudado?",
        "en": "Did this help?",
    },
    "helped_yes": {"pt": "👍 Ajudou", "nl": "👍 Ja", "es": "👍 Sí", "en": "👍 Yes"},
    "helped_no": {"pt": "👎 Não ajudou", "nl": "👎 Nee", "es": "👎 No", "en": "👎 No"},
    "helped_sorry": {
        "pt": "Sinto muito.",
        "nl": "Wat jammer.",
        "es": "Lo siento.",
        "en": "Sorry about that.",
    },
    "file_received": {
        "pt": "Recebemos o que você enviou.",
        "nl": "We hebben ontvangen wat je hebt gestuurd.",
        "es": "Hemos recibido lo que enviaste.",
        "en": "We’ve received what you sent.",
    },
    "superseded": {
        "pt": "Recebi a sua nova mensagem, e vou lê-la antes de continuar.",
        "nl": "Ik heb je nieuwe bericht ontvangen, en lees het voordat ik verderga.",
        "es": "He recibido tu nuevo mensaje, y lo leeré antes de seguir.",
        "en": "I’ve got your new message, and will read it before I go on.",
    },
    "source": {"pt": "Fonte", "nl": "Bron", "es": "Fuente", "en": "Source"},
    "dont_know": {
        "pt": "Não sei responder a isso.",
        "nl": "Dat weet ik niet.",
        "es": "No sé la respuesta.",
        "en": "I don’t know the answer to that.",
    },
    "failure": {
        "pt": "Desculpe, não consegui concluir isso.",
        "nl": "Sorry, het is me niet gelukt dit af te ronden.",
        "es": "Lo siento, no he podido completar esto.",
        "en": "Sorry, I couldn’t finish this.",
    },
    "escalation": {
        "pt": "Este assunto precisa de uma pessoa.",
        "nl": "Hier moet een mens naar kijken.",
        "es": "Este asunto necesita a una persona.",
        "en": "This needs a person.",
    },
    "handoff": {
        "pt": "Uma pessoa da nossa equipe vai ajudar você por aqui.",
        "nl": "Een medewerker helpt je hier verder.",
        "es": "Una persona de nuestro equipo te ayudará por aquí.",
        "en": "A person from our team will help you here.",
    },
    "still_waiting": {
        "pt": "Sua mensagem está com a nossa equipe, que ainda vai responder.",
        "nl": "Je bericht ligt bij ons team; je krijgt nog antwoord.",
        "es": "Tu mensaje está con nuestro equipo, que aún te responderá.",
        "en": "Your message is with our team, who will still reply.",
    },
    "closed": {
        "pt": "Estamos fora do horário de atendimento. Voltamos: {day}, às {time}.",
        "nl": "We zijn nu gesloten en zijn er weer op {day} om {time}.",
        "es": "Ahora estamos fuera de horario. Volvemos el {day} a las {time}.",
        "en": "We’re closed now, and back on {day} at {time}.",
    },
    "off_topic": {
        "pt": "Só posso ajudar com assuntos da nossa empresa. Tem alguma dúvida sobre ela?",
        "nl": "Ik kan alleen helpen met vragen over ons bedrijf. Heb je daar een vraag over?",
        "es": "Solo puedo ayudar con temas de nuestra empresa. ¿Tienes alguna duda sobre ella?",
        "en": "I can only help with matters of our business. Do you have a question about it?",
    },
    "please_type": {
        "pt": "Não consigo ouvir esse áudio. Pode escrever a sua mensagem?",
        "nl": "Ik kan dit spraakbericht niet beluisteren. Wil je je bericht typen?",
        "es": "No puedo escuchar este audio. ¿Puedes escribir tu mensaje?",
        "en": "I can’t listen to this voice note. Could you type your message?",
    },
    "please_describe": {
        "pt": "Recebi, mas não consigo abrir esse tipo de mensagem. Pode escrever do que precisa?",
        "nl": "Ontvangen, maar dit soort bericht kan ik niet openen. Wil je je vraag typen?",
        "es": "Recibido, pero no puedo abrir este tipo de mensaje. ¿Puedes escribir qué necesitas?",
        "en": "Received, but I can’t open this kind of message. Could you type what you need?",
    },
    "share_contact": {
        "pt": "Para encontrar os seus pedidos, preciso que você compartilhe o seu contato.",
        "nl": "Deel je contactgegevens, dan kan ik je bestellingen opzoeken.",
        "es": "Para encontrar tus pedidos, necesito que compartas tu contacto.",
        "en": "To find your orders, I need you to share your contact.",
    },
    "opted_out": {
        "pt": "Certo, não enviaremos mais mensagens. Para voltar a receber, escreva “começar”.",
        "nl": "We sturen je geen berichten meer. Typ ‘start’ om ze weer te ontvangen.",
        "es": "De acuerdo, no te enviaremos más mensajes. Para reanudar, escribe «empezar».",
        "en": "We won’t message you any more. To start again, type “start”.",
    },
    "refund": {
        "pt": "reembolso de {amount} do pedido {order}",
        "nl": "terugbetaling van {amount} voor bestelling {order}",
        "es": "reembolso de {amount} del pedido {order}",
        "en": "refund of {amount} for order {order}",
    },
    "refund_without_amount": {
        "pt": "reembolso solicitado do pedido {order}",
        "nl": "de gevraagde terugbetaling voor bestelling {order}",
        "es": "reembolso solicitado del pedido {order}",
        "en": "the requested refund for order {order}",
    },
    "effect_done": {
        "pt": "Concluído: {what}.",
        "nl": "Uitgevoerd: {what}.",
        "es": "Hecho: {what}.",
        "en": "Done: {what}.",
    },
    "effect_repeated": {
        "pt": "Já tinha sido feito, e não foi repetido: {what}.",
        "nl": "Was al uitgevoerd, en is niet herhaald: {what}.",
        "es": "Ya se había hecho, y no se ha repetido: {what}.",
        "en": "Already done, and not repeated: {what}.",
    },
    "effect_not_repeated": {
        "pt": "Não foi feito uma segunda vez: {what}.",
        "nl": "Niet een tweede keer uitgevoerd: {what}.",
        "es": "No se ha hecho por segunda vez: {what}.",
        "en": "Not done a second time: {what}.",
    },
    "effect_overtaken": {
        "pt": "Realizado, mas uma alteração posterior pode ter desfeito: {what}.",
        "nl": "Uitgevoerd, maar misschien door een latere wijziging ongedaan gemaakt: {what}.",
        "es": "Se hizo, pero un cambio posterior puede haberlo deshecho: {what}.",
        "en": "Carried out, but a later change may have undone it: {what}.",
    },
    "effect_waiting": {
        "pt": "Aguardando a aprovação da nossa equipe: {what}. Avisaremos você por aqui.",
        "nl": "Wacht op goedkeuring van ons team: {what}. Je hoort het hier.",
        "es": "Pendiente de aprobación por nuestro equipo: {what}. Te avisaremos por aquí.",
        "en": "Waiting for our team’s approval: {what}. We’ll let you know here.",
    },
    "effect_unknown": {
        "pt": "Ainda sem confirmação: {what}. Estamos verificando e avisaremos você por aqui.",
        "nl": "Nog niet bevestigd: {what}. We zoeken het uit en laten het je hier weten.",
        "es": "Aún sin confirmar: {what}. Lo estamos comprobando y te avisaremos por aquí.",
        "en": "Not confirmed yet: {what}. We’re checking, and will let you know here.",
    },
    "effect_refused": {
        "pt": "Não foi possível realizar: {what}.",
        "nl": "Kon niet worden uitgevoerd: {what}.",
        "es": "No se ha podido realizar: {what}.",
        "en": "Could not be carried out: {what}.",
    },
    "effect_rejected": {
        "pt": "Nossa equipe não aprovou: {what}.",
        "nl": "Niet goedgekeurd door ons team: {what}.",
        "es": "Nuestro equipo no ha aprobado: {what}.",
        "en": "Our team did not approve: {what}.",
    },
    "effect_expired": {
        "pt": "Não foi analisado a tempo, e por isso não foi feito: {what}.",
        "nl": "Niet op tijd beoordeeld, en daarom niet uitgevoerd: {what}.",
        "es": "No se revisó a tiempo, y por eso no se ha hecho: {what}.",
        "en": "Not reviewed in time, and so not carried out: {what}.",
    },
    "request_filed": {
        "pt": "Sua solicitação foi registrada para a nossa equipe.",
        "nl": "Je verzoek is doorgegeven aan ons team.",
        "es": "Tu solicitud ha quedado registrada para nuestro equipo.",
        "en": "Your request has been filed for our team.",
    },
}


def _placeholders(text: str) -> set[str]:
    """Each with any format or conversion, which no allowed one has."""
    parts = Formatter().parse(text)
    return {f"{name}{spec}{how or ''}" for _, name, spec, how in parts if name is not None}


def _check(overrides: dict[str, str]) -> dict[str, str]:
    for key, text in overrides.items():
        if key not in TEXTS:
            raise ValueError(f"there is no text `{key}`; use {', '.join(TEXTS)}")
        allowed = _placeholders(TEXTS[key]["en"])
        try:
            is_usable = text.strip() and _placeholders(text) <= allowed
        except ValueError:  # a brace without its partner
            is_usable = False
        if not is_usable:
            names = ", ".join(f"{{{name}}}" for name in sorted(allowed)) or "none"
            raise ValueError(f"`{key}` needs some text, with only these placeholders: {names}")
    return overrides


TextOverrides = dict[Language, Annotated[dict[str, str], AfterValidator(_check)]]
