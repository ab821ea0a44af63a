"""Phone numbers as WhatsApp reports them and as shops keep them."""

import re

import phonenumbers

from balie_kit.errors import Invalid

# Brazilian mobiles start with 6 to 9 after the area code and the ninth digit; landlines do not.
_BRAZILIAN_MOBILE = re.compile(r"(55\d\d)9?([6-9]\d{7})")
_MEXICAN = re.compile(r"521?(\d{10})")
_ARGENTINE = re.compile(r"549?(\d{10})")
_LONGER_THAN_NATIONAL = 12


def digits(phone: str) -> str:
    return re.sub(r"[^0-9]", "", phone.replace("(0)", "")).removeprefix("00")


def forms(number: str) -> list[str]:
    """Each way to write a number that has its country code, as digits; the fullest first."""
    if match := _BRAZILIAN_MOBILE.fullmatch(number):
        return [f"{match[1]}9{match[2]}", match[1] + match[2]]
    if match := _MEXICAN.fullmatch(number):
        return [f"52{match[1]}", f"521{match[1]}"]
    if match := _ARGENTINE.fullmatch(number):
        return [f"549{match[1]}", f"54{match[1]}"]
    return [number]


def canonical(written: str, country: str | None = None) -> str:
    """One form for comparing. `country` is where a number with no country code belongs."""
    number = digits(written)
    if _has_prefix(written):
        return forms(_valid(f"+{number}") or number)[0]
    return _national(number, country) or forms(number)[0]


def checked(written: str, country: str | None, field: str) -> str:
    """The canonical form of a phone that a caller gave as `field`."""
    number = canonical(written, country)
    if not (re.fullmatch(r"[\d\s()+.-]+", written) and 7 <= len(number) <= 15):
        raise Invalid(f"{field} must be a phone number, such as +5511955550101.")
    return number


def recipient(written: str, country: str | None, field: str) -> str:
    """Stricter, since "(51) 98555-0102" without its country would reach a stranger in Peru."""
    number = checked(written, country, field)
    is_whole = len(number) >= _LONGER_THAN_NATIONAL and _valid(f"+{number}")
    if not (_has_prefix(written) or _national(digits(written), country) or is_whole):
        raise Invalid(
            f"{field} needs its country code, as in +5511955550101, unless it is a whole number of"
            " `business.country`."
        )
    return number


def is_same(verified: str | None, written: object, country: str | None = None) -> bool:
    """Whether a record's phone is the verified one. A missing number matches nothing."""
    if not verified or not isinstance(written, str | int):
        return False
    return forms(verified)[0] == canonical(str(written), country)


def is_listed(verified: str | None, only: list[str] | None, country: str | None) -> bool:
    """Whether an agent's `only_numbers` lets this customer in. With no list, everyone is."""
    return only is None or any(is_same(verified, number, country) for number in only)


def _has_prefix(written: str) -> bool:
    return written.lstrip(" (").startswith(("+", "00"))


def _national(number: str, country: str | None) -> str | None:
    if not country:
        return None
    # The second is for a Brazilian mobile without its ninth digit.
    fullest = forms(f"{phonenumbers.country_code_for_region(country)}{number.removeprefix('0')}")[0]
    found = _valid(number, country) or _valid(f"+{fullest}")
    return found and forms(found)[0]


def _valid(written: str, country: str | None = None) -> str | None:
    """Its digits with the country code, and without a trunk or carrier prefix."""
    try:
        parsed = phonenumbers.parse(written, country)
    except phonenumbers.NumberParseException:
        return None
    whole = phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)
    return whole[1:] if phonenumbers.is_valid_number(parsed) else None
