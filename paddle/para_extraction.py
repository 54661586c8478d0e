"""Paragraph extraction, as a filter: para_extraction.py {train,dev,test} < IN > OUT

Each document becomes one passage of at most --max_p_len (500) tokens:

1. Duplicated paragraphs are removed; the first copy stays.
2. If the title and all paragraphs fit, each after a --splitter, that is the passage.
3. Otherwise the paragraphs are ranked by F1 against the question, and the title and the
   --top_k (3) best are kept, in document order. In train mode the answer's paragraph is kept too.
4. The passage is cut to length, and the answer span moves with its paragraph.

The code is in dureader/baseline/para_extraction.py. This script is `dureader extract`, and takes
its flags.
"""

import sys

from dureader.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["extract", *sys.argv[1:]]))
