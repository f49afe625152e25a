"""Estimates what tokens cost, for as long as the agent has not said."""

from tasuki.domain.runs import Usage


def estimate(
    model: str, *, fresh: int, cache_read: int = 0, cache_write: int = 0, output: int = 0
) -> Usage:
    """A model that the price list lacks is priced high, so that a budget still stops it."""
    import genai_prices

    read = fresh + cache_read + cache_write
    tokens = genai_prices.Usage(
        input_tokens=read,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
        output_tokens=output,
    )
    try:
        cost = float(genai_prices.calc_price(tokens, model).total_price)
    except LookupError:
        cost = (5 * fresh + 0.5 * cache_read + 6.25 * cache_write + 25 * output) / 1e6
    return Usage(read + output, cost, estimated=True)
