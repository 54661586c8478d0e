"""The evidence that only a table's cell has. `evidence.py` says what the names mean."""

import math
import re
from collections import Counter

from dureader_ask.answering.account import Account
from dureader_ask.answering.asked import Asked, Places
from dureader_ask.answering.quantities import is_in_another_unit
from dureader_ask.answering.scope import keys_of
from dureader_ask.retrieval.search import Hit

_ARITHMETIC = re.compile("一共|总共|加起来|总和|平均|相差|共有|[比较].{1,12}[多少高低]多少")
_TOTAL = re.compile("[合总共小累]计|总|平均|全年")


class CellCheck:
    def __init__(self, asked: Asked, hits: list[Hit]) -> None:
        self.asked = asked
        self.rows: dict[tuple[str, str], list[dict[str, str]]] = {}  # of each table, by column
        for hit in hits:
            if hit.section.cells:
                row = dict(keys_of(hit.section, hit.text))
                self.rows.setdefault((hit.file, hit.context), []).append(row)

    def evidence_of(self, account: Account, lacking: Places) -> dict[str, float]:
        asked, scope = self.asked, account.scope
        named = asked.matched(scope.column) - account.in_keys
        by_synonym = account.names_the_column_by_synonym
        shares = list(map(asked.share_of, scope.keys))
        by_a_character = asked.anywhere_in(scope.column) - account.in_labels
        is_the_only_other = bool(shares) and min(shares) >= 0.5
        has_a_column = by_a_character or by_synonym or is_the_only_other or account.anchor_before
        needs_arithmetic = _ARITHMETIC.search(asked.text) and not _TOTAL.search(account.said)
        return {
            "bias_of_a_cell": 1.0,
            "column_whole": account.share_of_the_column == 1 and bool(named),
            "column_by_synonym": by_synonym and not named,
            "column_by_a_character": bool(by_a_character) and not named,
            "lacks_a_column": not has_a_column
            or asked.wants_another_measure(scope.column)
            or self._may_ask_for_an_empty_cell(account),
            "lacks_words_of_a_cell": math.log1p(asked.weight(lacking)),
            "lacks_the_scale": is_in_another_unit(
                asked.text, account.text, [scope.column, *scope.keys, account.candidate.hit.context]
            ),
            "lacks_arithmetic": bool(needs_arithmetic),
        }

    def _may_ask_for_an_empty_cell(self, account: Account) -> bool:
        """In this row, as 哪天完成 may for 实际完成; or in a row that the question names whole.
        Columns that are seldom filled together, such as 借方 and 贷方, stand in for each other."""
        asked, scope, rows = self.asked, account.scope, self.rows.get(account.place, [])
        named = asked.matched(scope.column)
        if named and account.share_of_the_column < 1:
            beside = Counter(column for row in rows if scope.column in row for column in row)
            apart = Counter(column for row in rows if scope.column not in row for column in row)
            empty = {column for column in beside if beside[column] >= apart[column]}
            empty -= {scope.column, *scope.labels}
            if any(asked.matched(column) >= named for column in empty):
                return True
        return any(
            0 < asked.share_of(key) < 1 == asked.share_of(row[label])
            and asked.matched(row[label]) >= account.in_keys
            for row in rows
            for label, key in zip(scope.labels, scope.keys, strict=True)
            if label in row and scope.column not in row
        )
