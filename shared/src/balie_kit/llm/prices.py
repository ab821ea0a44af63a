"""What a call costs, in USD and unrounded. The public prices come with `genai-prices`."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from functools import lru_cache

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, TieredPrices, calc_unit_price
from pydantic import Field

from balie_kit import clock
from balie_kit.config_file import Section
from balie_kit.llm.port import Usage

_Rate = Decimal | TieredPrices
_MILLION = 1_000_000


class Price(Section):
    """USD per million tokens. Cached tokens cost as much as input unless stated."""

    input: Decimal = Field(ge=0)
    output: Decimal = Field(ge=0)
    cache_read: Decimal | None = Field(None, ge=0)
    cache_write: Decimal | None = Field(None, ge=0)


# Above every Claude model, so that a name nobody has priced reaches a spend cap early, not late.
UNKNOWN_MODEL_PRICE = Price(input=Decimal(30), output=Decimal(150))
_FREE = Price(input=Decimal(0), output=Decimal(0))


class PriceList:
    def __init__(
        self, overrides: Mapping[str, Price] | None = None, local: Collection[str] = ()
    ) -> None:
        """A `local` model is free, unless it has a price: its server may be a gateway."""
        self._overrides = {name.lower(): price for name, price in (overrides or {}).items()}
        self._local = local

    def knows(self, model: str) -> bool:
        """Ask at start-up: the first look-up loads the public prices."""
        return model.lower() in self._overrides or bool(_published(model)) or model in self._local

    def cost(self, model: str, usage: Usage) -> Decimal:
        fresh, output, read, write = self._rates(model)
        prompt = usage.total - usage.output_tokens  # decides the tier
        return (
            calc_unit_price(fresh, usage.input_tokens, prompt, _MILLION)
            + calc_unit_price(output, usage.output_tokens, prompt, _MILLION)
            + calc_unit_price(read, usage.cache_read_tokens, prompt, _MILLION)
            + calc_unit_price(write, usage.cache_write_tokens, prompt, _MILLION)
        )

    def ceiling(self, model: str, input_tokens: int, max_output_tokens: int) -> Decimal:
        """The most that a call can cost, however the cache treats its input."""
        fresh, output, read, write = self._rates(model)
        return calc_unit_price(output, max_output_tokens, input_tokens, _MILLION) + max(
            calc_unit_price(rate, input_tokens, input_tokens, _MILLION)
            for rate in (fresh, read, write)
        )

    def _rates(self, model: str) -> tuple[_Rate, _Rate, _Rate, _Rate]:
        own = self._overrides.get(model.lower())
        if own is None and (published := _published(model)):
            now = published.get_prices(clock.now())
            rates = (now.input_mtok, now.output_mtok, now.cache_read_mtok, now.cache_write_mtok)
        else:
            own = own or (_FREE if model in self._local else UNKNOWN_MODEL_PRICE)
            rates = (own.input, own.output, own.cache_read, own.cache_write)
        fresh, output, read, write = rates
        assert fresh is not None and output is not None
        return fresh, output, fresh if read is None else read, fresh if write is None else write


@lru_cache(maxsize=256)
def _published(model: str) -> ModelInfo | None:
    try:
        _, info = get_snapshot().find_provider_model(model, None, None, None)
    except LookupError:
        return None
    # An entry without token prices (a preview, a model billed by the minute) is not "free".
    periods = [p.prices for p in info.prices] if isinstance(info.prices, list) else [info.prices]
    return info if all(price.input_mtok and price.output_mtok for price in periods) else None
