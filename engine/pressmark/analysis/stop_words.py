"""Stop words. They are indexed and searchable; only heuristics such as feedback skip them."""

_WORDS = """
a about after all also an and any are as at be been before being between both but by can could did do does
during each for from had has have he her his how i if in into is it its may more most no not of on one only
or other our out over she should so some such than that the their them then there these they this those
through to under up upon us was we were what when where which while who why will with would you your
au aux ce de del della dem den der des di die das du e ein eine el en et fur het il im la las le les
los mit o ou par para per por pour sur um un una und une van vom von y zu zum zur
"""
STOP_WORDS = frozenset(_WORDS.split())


_FUNCTION_WORDS = """
a about above after again against all almost along already also although always am among an and another any
anyone anything are around as at be because become been before being below between both but by can cannot
could did do does doing done down during each either else especially etc even ever every few for from further
had has have having he her here his how however i if in into is it its itself just many may me might more most
much must my neither no nor not now of off often on once one only or other others our out over own
particularly perhaps rather same several shall she should since so some still such than that the their them
themselves then there therefore these they this those through thus to too toward towards under until up upon
us various very via was we were what when where whether which while who whom whose why will with within
without would yet you your
"""
_REQUEST_WORDS = """
article articles available concerning deal dealing deals describe describing discuss discussing discussion
exist exists find get give given interested like made make paper papers particular please possible regarding
used using want
"""
# These frame an English request. "Paper" can also be a subject, so only long queries skip the second set.
QUERY_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
REQUEST_STOP_WORDS = frozenset(_REQUEST_WORDS.split())
