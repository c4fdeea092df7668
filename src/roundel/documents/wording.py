"""The function words of English, which hold a sentence together and say nothing of what it is about."""

FUNCTION_WORDS = frozenset(
    """a about above across after again against all along also although am among an and another any are around as at be
    because been before being below between both but by can cannot could d did do does doing down during each either
    every few for from had has have having he her here hers him his how however i if in into is it its itself just ll m
    many me might more most much must my neither no nor not of off on once only onto or other our ours out over own per
    please re s same shall she should since so some such t than that the their theirs them then there these they this
    those though through to too toward towards under unless until up upon us ve very via was we were what when where
    whether which while who whom whose why will with within without would yet you your yours""".split()  # noqa: SIM905
)
