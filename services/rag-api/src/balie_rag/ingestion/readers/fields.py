"""The names that people give to metadata in four languages, and what their values mean."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from babel import localedata

from balie_kit.errors import Invalid
from balie_kit.language import bare_words


def _meanings(**names: str) -> dict[str, str]:
    return {name.strip(): key for key, listed in names.items() for name in listed.split(",")}


_FIELDS = _meanings(
    title="title, titulo, titel",
    lang="lang, language, locale, idioma, lingua, lengua, taal",
    url="url, link, canonical, canonical url, source url, permalink, enlace",
    product="product, products, produto, produtos, producto, productos, producten",
    category="category, categories, categoria, categorias, categorie, categorieen",
    version="version, versao, versie",
    updated_at="""updated at, updatedat, updated, last updated, last modified, lastmodified,
        lastmod, modified, atualizado, atualizado em, ultima atualizacao, actualizado,
        ultima actualizacion, bijgewerkt, laatst bijgewerkt, gewijzigd""",
    audience="""audience, audiences, audiencia, visibility, visibilidade, visibilidad,
        zichtbaarheid, doelgroep, publico alvo, visible to, visivel para, visible para,
        zichtbaar voor""",
    # These two kinds are answered with yes or no, or else with an audience.
    public="public, publico, publica, publiek, openbaar",
    staff_only="""staff only, staffonly, internal, internal only, is internal, interno, interna,
        uso interno, somente interno, apenas interno, solo interno, somente equipe, apenas equipe,
        solo personal, intern, alleen intern, alleen medewerkers, private, privado, confidential,
        confidencial, vertrouwelijk, staff, draft, rascunho, borrador""",
)
AUDIENCE_FIELDS = ("audience", "public", "staff_only")
# Ordinary metadata, except that a value such as `Interno` there is a mark too.
_MAY_MARK = {"status", "estado", "access", "acesso", "acceso", "toegang", "uso"}
_AUDIENCES = _meanings(
    staff="""staff, internal, private, confidential, restricted, team, employee, employees, agent,
        agents, support, interno, interna, internos, equipe, equipa, funcionarios, colaboradores,
        atendentes, privado, privada, restrito, confidencial, equipo, personal, empleados, agentes,
        intern, medewerker, medewerkers, personeel, prive, vertrouwelijk""",
    customer="""customer, customers, public, external, all, everyone, cliente, clientes, publico,
        publica, externo, externa, todos, klant, klanten, publiek, openbaar, extern, iedereen,
        general, geral, algemeen, global, users, consumers""",
)
_FILLERS = {"only", "use", "for", "somente", "apenas", "so", "solo", "uso", "para", "alleen"}
_YES = {"true", "yes", "y", "sim", "s", "si", "ja", "j", "x", "v", "1", "on", "verdadeiro", "waar"}
_HOW_TO_FILL = r" (sim nao|s n|yes no|y n|ja nee|j n|si no|x)$"  # as in `Interno (sim/não)`
_TICK = re.compile("[✓✔✅☑]")
_NO = {"false", "no", "n", "nao", "nee", "0", "off", "falso", "onwaar"}
# "Internal" alone does not tell: a phone has `Memória interna`, and a ring `Diâmetro (interno)`.
_OWN_AFFAIRS = (
    r"(notas?|notes?|notities?|obs|observac\w+|anotac\w+|comentarios?|comments?|remarks?"
    r"|opmerking(en)?|c[uo]st[oe]?s?|kosten|marge[mn]?|margin|info\w*)"
)
_HAS_AN_INSIDE = re.compile(
    r"\b(diamet|dimens|medida|afmeting|maat|size|tamanho|altura|largura|comprimento|height|width"
    r"|length|volume|memor|storage|armazenamento|almacenamiento|geheugen|opslag)"
)
_PIECES = re.compile(r"[:=()\[\],|–—]| - ")
_PRICES = r"(precos?|precios?|prices?|prijs|prijzen)"
_STAFFS_OWN = re.compile(
    rf"{_OWN_AFFAIRS} (intern(al|[oa]s?)?|staff|equipe|private|privad[oa]s?|confiden[ct]ial)"
    rf"|{_PRICES} intern(al|[oa]s?)?|intern(al|e) {_PRICES}"
    rf"|(internal|interne|staff|private) {_OWN_AFFAIRS}"
    rf"|(({_PRICES}|valor) (de )?c[uo]st[oe]|cost (price|per item)|unit cost|custo unitario"
    r"|(inkoop|kost) ?prij(s|zen)|margem de lucro|margen de ganancia|profit margin|winstmarge)\b.*"
)
_LANGUAGES = _meanings(
    pt="portuguese, portugues, portugees, por",
    nl="dutch, nederlands, holandes, neerlandes, nld",
    es="spanish, espanol, espanhol, castellano, spaans, spa",
    en="english, ingles, engels, eng",
)


@lru_cache(maxsize=1024)  # it is asked for each cell of a column
def field_name(name: str) -> str | None:
    folded = re.sub(_HOW_TO_FILL, "", bare_words(name))
    # `Só funcionários` is a mark, while `Equipe` alone says whose row it is.
    if _FILLERS & set(folded.split()) and _AUDIENCES.get(_without_fillers(folded)) == "staff":
        return "staff_only"
    return _FIELDS.get(folded)


def _without_fillers(folded: str) -> str:
    return " ".join(word for word in folded.split() if word not in _FILLERS)


def language(value: object) -> str | None:
    """The bare code of `pt-BR`, `PT` or `Português (Brasil)`."""
    word = bare_words(str(value or "")).partition(" ")[0]
    if word in _LANGUAGES:
        return _LANGUAGES[word]
    return word if re.fullmatch("[a-z]{2}", word) and localedata.exists(word) else None


def audience(value: object, field: str = "audience") -> str:
    """`staff` or `customer`. A mark that is not understood is refused, since a guess could leak."""
    if isinstance(value, list):
        return "customer" if "customer" in [audience(item, field) for item in value] else "staff"
    word = _without_fillers(bare_words(_TICK.sub("yes", str(value))))
    if field != "audience" and word in _YES | _NO:
        return "staff" if (word in _YES) == (field == "staff_only") else "customer"
    if word not in _AUDIENCES:
        raise Invalid(f"the audience `{str(value)[:60]}` is unknown; write `staff` or `customer`.")
    return _AUDIENCES[word]


def is_status_for_staff(name: str, value: object) -> bool:
    return bare_words(name) in _MAY_MARK and field_name(str(value)) == "staff_only"


def is_label_for_staff(label: str) -> bool:
    """For a sheet's name or title: `Interno`, `FAQ (staff only)`, `Doelgroep: intern`."""
    pieces = _PIECES.split(label)
    if field_name(pieces[0]) in AUDIENCE_FIELDS and pieces[1:]:
        with suppress(Invalid):
            return audience(pieces[1], field_name(pieces[0]) or "") == "staff"
    return any(field_name(piece) == "staff_only" for piece in pieces)


def is_staffs_own(name: str) -> bool:
    """For a column or a sheet that holds their notes, or what the business itself pays."""
    pieces = [bare_words(piece) for piece in _PIECES.split(name)]
    # `Price (private)` may be that of a private lesson.
    marks = {piece for piece in pieces[1:] if field_name(piece) == "staff_only"}
    is_marked = bool(marks - {"private", "privado"}) and not _HAS_AN_INSIDE.search(pieces[0])
    whole = (_without_fillers(each) for each in (bare_words(name), pieces[0]))
    return is_marked or any(map(_STAFFS_OWN.fullmatch, whole))


def metadata_from(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Known names become Balie's own, and empty values are left out."""
    metadata: dict[str, Any] = {}
    for name, value in pairs:
        field = field_name(name)
        if value in (None, "", []):
            continue
        if is_status_for_staff(name, value):
            metadata["audience"] = "staff"
        if field in AUDIENCE_FIELDS:
            mark = audience(value, field)
            if metadata.get("audience") != "staff":  # the stricter of two marks holds
                metadata["audience"] = mark
        elif field == "lang":
            if code := language(value):
                metadata["lang"] = code
        elif field in ("title", "url"):
            if not isinstance(value, dict | list):
                metadata.setdefault(field, str(value).strip())
        elif field and field not in metadata:
            metadata[field] = str(value) if isinstance(value, int | float) else value
        else:
            metadata.setdefault(name.strip(), value)
    return metadata


def number_as_typed(text: str) -> int | float | str:
    """A number only where nothing is lost by it: `1.10` and `00123` stay text."""
    if re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", text):
        number = float(text) if "." in text else int(text)
        if str(number) == text:
            return number
    return text
