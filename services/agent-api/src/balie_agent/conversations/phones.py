"""Phone numbers as WhatsApp reports them and as shops keep them."""

import re

import phonenumbers

from balie_kit.errors import Invalid

# Brazilian mobiles start with 6 to 9 after the area code and the ninth digit; landlines do not.
_BRAZILIAN_MOBILE = re.compile(r"(55\d\d)9?([6-9]\d{7})")
_MEXICAN = re.compile(r"521?(\d{10})")
_ARGENTINE = re.compile(r"549?(\d{10})")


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
    if country and number and not written.lstrip(" (").startswith(("+", "00")):
        code = phonenumbers.country_code_for_region(country)
        national = forms(f"{code}{number.removeprefix('0')}")[0]
        if _is_valid(national):
            return national
    return forms(number)[0]


def checked(written: str, country: str | None, field: str) -> str:
    """The canonical form of a phone that a caller gave as `field`."""
    number = canonical(written, country)
    if not (re.fullmatch(r"[\d\s()+.-]+", written) and 7 <= len(number) <= 15):
        raise Invalid(f"{field} must be a phone number, such as +5511955550101.")
    return number


def is_same(verified: str | None, written: object, country: str | None = None) -> bool:
    """Whether a record's phone is the verified one. A missing number matches nothing."""
    if not verified or not isinstance(written, str | int):
        return False
    return forms(verified)[0] == canonical(str(written), country)


def is_listed(verified: str | None, only: list[str] | None, country: str | None) -> bool:
    """Whether an agent's `only_numbers` lets this customer in. With no list, everyone is."""
    return only is None or any(is_same(verified, number, country) for number in only)


def _is_valid(number: str) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(f"+{number}"))
    except phonenumbers.NumberParseException:
        return False
