"""Baidu's 2019 system, and nothing else. Read it in this order:

1. labels.py           the span that overlaps a reference best becomes the target
2. para_extraction.py  each document becomes one passage
3. rank_prior.py       how often the answer is in the n-th document
4. batches.py          how passages are laid out for the network
5. bidaf.py            the network, with layers.py
6. pointer.py          the joint predictor, over all passages of a question
7. loss.py
8. decoding.py         the best span, weighed by the prior
"""
