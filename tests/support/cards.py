"""Reads the cards of the board."""


def cards_of(app, **arguments):
    """A record for each card. `app` is a machine or a server."""
    columns = app.call("cards", **arguments)["cards"]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
