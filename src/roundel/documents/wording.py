"""The words of a question that say how to answer it, and not what it is about."""

FILLER = frozenset(
    """a about according after against all also among an and answer any approximation are as assume assuming at base
    based basing be been between both business but by calculate can clearly company compare compared compute conclusions
    could data decimal define defined details did do does done drawing during each end exact explain financial fiscal
    following for from fy give had has have help here how i if in information is it its judgment judgments like many
    me meaningful metric millions billions thousands much my need not number of off on one only or our outlined
    percents perspective place places plainly please possible primarily provide provided question reasonable referencing
    relevant relying report reported respond response roughly round s show shown so state stated tell than that the
    their then there these this those to two units us usd useful using utilizing want was we were what when where which
    who why will with within would year you your""".split()  # noqa: SIM905
)
FUNCTION_WORDS = frozenset(
    """a about above across after again against all along also although am among an and another any are around as at be
    because been before being below between both but by can cannot could d did do does doing down during each either
    every few for from had has have having he her here hers him his how however i if in into is it its itself just ll m
    many me might more most much must my neither no nor not of off on once only onto or other our ours out over own per
    please re s same shall she should since so some such t than that the their theirs them then there these they this
    those though through to too toward towards under unless until up upon us ve very via was we were what when where
    whether which while who whom whose why will with within without would yet you your yours""".split()  # noqa: SIM905
)
