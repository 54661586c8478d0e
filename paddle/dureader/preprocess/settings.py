"""How text is prepared. Each field is a flag, and its description is that flag's help."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

SPLITTER = "<splitter>"

Strategy = Literal["baseline", "single", "fill", "lead", "liu2018"]


class TextSettings(Struct, frozen=True, forbid_unknown_fields=True):
    extraction: Annotated[Strategy, Meta(description="how paragraphs are chosen")] = "baseline"
    max_p_len: Annotated[int, Meta(ge=1, description="tokens in a passage")] = 500
    top_k: Annotated[int, Meta(ge=1, description="paragraphs that extraction ranks first")] = 3
    splitter: Annotated[
        str, Meta(min_length=1, description="the token between paragraphs in extracted files")
    ] = SPLITTER
    clean: Annotated[
        bool,
        Meta(
            description="leave out HTML, URLs, invisible characters and site names, "
            "and label without regard to the width of punctuation"
        ),
    ] = False
    max_p_num: Annotated[int, Meta(ge=1, description="documents read for a question")] = 5
    max_q_len: Annotated[int, Meta(ge=1, description="tokens in a question")] = 60
    features: Annotated[
        bool, Meta(description="give the network match, position and punctuation features")
    ] = False
    rank_feature: Annotated[bool, Meta(description="the features include the document's rank")] = (
        True
    )
