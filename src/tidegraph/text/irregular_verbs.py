"""The English verbs whose past a stemmer does not join to their present."""

from functools import cache

from tidegraph.text.terms import stem

_VERBS = """arise arose arisen, bear bore born borne, become became, begin began begun, bend bent, bind bound,
bite bit bitten, blow blew blown, break broke broken, bring brought, build built, buy bought, catch caught,
choose chose chosen, come came, creep crept, deal dealt, dig dug, draw drew drawn, drink drank drunk,
drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled,
fly flew flown, forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven, freeze froze frozen,
get got gotten, give gave given, go went gone, grow grew grown, hang hung, hear heard, hide hid hidden, hold held,
keep kept, kneel knelt, know knew known, lay laid, lead led, leave left, lend lent, lie lay lain, light lit, lose lost,
make made, mean meant, meet met, pay paid, ride rode ridden, ring rang rung, rise rose risen, run ran, say said,
see saw seen, seek sought, sell sold, send sent, shake shook shaken, shine shone, shoot shot, show shown,
shrink shrank shrunk, sing sang sung, sink sank sunk, sit sat, slay slew slain, sleep slept, speak spoke spoken,
spend spent, spin spun, spring sprang sprung, stand stood, steal stole stolen, stick stuck, strike struck,
swear swore sworn, sweep swept, swim swam swum, take took taken, teach taught, tear tore torn, tell told,
think thought, throw threw thrown, understand understood, wake woke woken, wear wore worn, weep wept, win won,
withdraw withdrew withdrawn, write wrote written"""


@cache
def _forms() -> dict[str, frozenset[str]]:
    verbs = [frozenset(map(stem, verb.split())) for verb in _VERBS.split(",")]
    return {term: verb for verb in verbs for term in verb}


def forms_of(term: str) -> frozenset[str]:
    """Return the term, with those of its verb's other forms."""
    return _forms().get(term, frozenset([term]))
