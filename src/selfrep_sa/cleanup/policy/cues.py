"""Wording by which a publisher speaks to its readers, or about the page, rather than about the subject.

A cue alone cuts nothing: the sentence must also recur, in unrelated documents and outside quotation marks.
"""

import re

_THIS_PAGE = (
    "(report|article|story|post|piece|column|commentary|transcript|material|content|site|website|page)"
)
_CHANNELS = "(twitter|facebook|instagram|youtube|telegram|tiktok|linkedin|snapchat|whatsapp|social media)"

# Each is matched, at word boundaries, against a sentence's case-folded words joined by spaces.
_PHRASES = [
    # Calls to act
    r"(click|tap|swipe) (here|on|the|to|for|below)",
    r"clicking",
    r"(un)?subscrib(e|ing)(?! to (the|that|this) (view|idea|theory|notion|belief))",
    r"your subscription|subscribers only",
    r"sign(ing)? ?up (for (our|the|daily|free|a free|today)|here|today|now|to (get|receive)|you|below)",
    r"^sign ?up",
    r"newsletters?|inbox|spam folder|e ?mail (address|alerts|updates)",
    rf"(follow|like|join|find|connect with|message) (\w+ ){{0,6}}on {_CHANNELS}",
    r"^(follow|like|join|contact|e ?mail|tweet) us",
    rf"^share (this|on|your)|share this {_THIS_PAGE}|our {_CHANNELS}",
    r"(download|get|install) (our|the) (\w+ ){0,4}app",
    r"^(read|learn|see|find out|watch) more|^read (also|next|the (full|original|rest))|continue reading",
    r"^(for|to (read|see|hear|learn|find out)) more (\w+ ){0,12}(visit|go to|see|click|check out)",
    r"(visit|check out|see|read) our|^(listen|watch|read|apply|donate|join) (\w+ ){0,6}here$",
    r"(support|fund) (our|independent) (\w+ )?(journalism|work|reporting)",
    r"become a (member|subscriber|supporter)",
    r"(consider making|make) a (contribution|donation)|donate (now|today)",
    # Credits and notices
    rf"contribut(ed|ing) (\w+ )?to (this|the) {_THIS_PAGE}|contributed (reporting|research)|^contributing",
    r"^(additional )?(reporting|writing|editing) (\w+ )?by",
    r"^copyright|copyright \d{4}|all rights reserved|reprint(ed)? (with )?permission|for licensing",
    r"may not be (published|reproduced|republished|redistributed)",
    r"privacy (policy|notice)|terms (of (use|service)|and conditions)|(uses?|accept) cookies|cookie policy",
    rf"this {_THIS_PAGE} (\w+ ){{0,3}}(updated|published|appeared|republished|edited|sponsored|protected)",
    rf"this {_THIS_PAGE} (is based in part|contains affiliate)|(rush|automated) transcript",
    r"(opinions|views) expressed|(is|are) not responsible for the content",
    r"(this is a|is a) (developing|breaking) (news )?story|check back for",
    r"can be (reached|contacted) (at|by|via|on)",
    # Page furniture
    r"^advertisement|advertisement$|^sponsored|(story|article) continue[sd]|continued? below|scroll down for",
    r"your browser|enable javascript|media playback|enlarge this image",
    # The commonest of these in some other languages
    r"подпи(шитесь|сывайтесь)|все права защищены|читайте (также|нас)|нажмите здесь",
    r"abonnieren|alle rechte vorbehalten|hier klicken|klicken sie|lesen sie auch",
    r"abonnez vous|tous droits réservés|cliquez ici|lire aussi",
    r"suscr[ií]b[ea](te|se)|todos (los derechos|os direitos) reservados|ha(z|ga) clic|clique aqui",
    r"版 [权權] 所 有|[点點] [击擊] [这這此查]|[责責] 任 [编編] [辑輯]",
    r"[请請] [订訂关關] [阅閱注]|無 断 転 載|무단 ?전재",
]
_CUE = re.compile(rf"(?<!\w)(?:{'|'.join(_PHRASES)})(?!\w)")
_IN_THE_TEXT = re.compile(r"©|\w@[\w-]+\.\w|^\[(?i:note|editor)[^\]]*\]?\W*$")

TELLING_WORDS = frozenset(
    """
    advertisement sponsored click tap subscribe subscription sign newsletter newsletters follow read listen
    watch download copyright reporting writing editing contributing continued continues continue
    enlarge share email twitter facebook instagram note
    """.split()  # noqa: SIM905
)
"""Words that stay themselves when capitalised, instead of passing for a name; and that a label must have."""


def has_cue(words: str, text: str) -> bool:
    """`words` are those of `text`, case-folded and joined by spaces."""
    return bool(_CUE.search(words) or _IN_THE_TEXT.search(text))
