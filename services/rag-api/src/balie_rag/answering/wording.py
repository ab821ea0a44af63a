"""What an answer says when no model writes it."""

DONT_KNOW = {
    "pt": "Não encontrei essa informação. Uma pessoa da nossa equipe vai ajudar você.",
    "nl": "Dat heb ik niet kunnen vinden. Een medewerker helpt je verder.",
    "es": "No encontré esa información. Una persona de nuestro equipo te ayudará.",
    "en": "I couldn't find that information. Someone from our team will help you.",
}
QUOTE = {
    "pt": "Encontrei este trecho:",
    "nl": "Dit heb ik gevonden:",
    "es": "Encontré este fragmento:",
    "en": "I found this passage:",
}
