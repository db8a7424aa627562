"""Numbers that carry a currency. Each equals the plain number, but never the same number in another currency."""

from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

# Any three capitals would take in identifiers such as "100 EXP".
CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|RUB|TRY|ILS"
# Several currencies share each of these signs, so each is a currency of its own.
SHARED_SIGNS = ("$", "¥", "kr")


class _InCurrency:
    currency: str

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and currency_of(other) in (None, self.currency)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.currency)


class Money(_InCurrency, Decimal):
    """An amount, such as `Money("92.50", "EUR")`. The currency is one of `CURRENCY_CODES` or `SHARED_SIGNS`."""

    def __new__(cls, amount: Decimal | str, currency: str) -> Self:
        money = Decimal.__new__(cls, amount)
        money.currency = currency
        return money


class MoneyFraction(_InCurrency, Fraction):  # type: ignore[misc]
    """An amount that has no finite decimal form, such as a third of 10 EUR."""

    def __new__(cls, amount: Fraction | str, currency: str) -> Self:
        money = Fraction.__new__(cls, amount)
        money.currency = currency
        return money


def currency_of(value: object) -> str | None:
    return value.currency if isinstance(value, _InCurrency) else None


def in_currency(amount: Decimal | Fraction, currency: str | None) -> Decimal | Fraction:
    if currency is None:
        return amount
    return Money(amount, currency) if isinstance(amount, Decimal) else MoneyFraction(amount, currency)
