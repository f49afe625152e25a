"""Estimates what tokens cost, until the agent reports the real amount."""

from tasuki.domain.runs import Usage

# A model that the price list lacks gets these high prices, so that a budget still stops it.
# They are in dollars for a million tokens.
_FRESH_PRICE = 5
_CACHE_READ_PRICE = 0.5
_CACHE_WRITE_PRICE = 6.25
_OUTPUT_PRICE = 25


def estimate(
    model: str, *, fresh: int, cache_read: int = 0, cache_write: int = 0, output: int = 0
) -> Usage:
    """Price some tokens. `fresh` counts the input that the cache had no part in."""
    import genai_prices

    input_tokens = fresh + cache_read + cache_write
    tokens = genai_prices.Usage(
        input_tokens=input_tokens,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
        output_tokens=output,
    )
    try:
        cost = float(genai_prices.calc_price(tokens, model).total_price)
    except LookupError:
        cost = (
            _FRESH_PRICE * fresh
            + _CACHE_READ_PRICE * cache_read
            + _CACHE_WRITE_PRICE * cache_write
            + _OUTPUT_PRICE * output
        ) / 1_000_000
    return Usage(input_tokens + output, cost, estimated=True)
