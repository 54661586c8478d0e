"""Writes data/sample from templates. The text is model-written, and its towns are invented."""

import itertools
import random
from pathlib import Path
from typing import Any

from dureader.files.writing import json_line, whole_file

TOWNS = [
    a + b + "镇" for a, b in itertools.product("青白金石云松柳桃竹梅枫荷", "溪河山湖桥泉岭湾谷")
]
FOODS = ["桂花糕", "绿茶", "蜂蜜", "腊肉", "米酒", "竹笋", "板栗", "豆腐干", "柑橘", "莲藕"]
VEHICLES = ["火车", "大巴", "高铁", "轮船"]
FILLERS = [
    "镇上的老街保存完好,两旁是木结构的房屋,清晨常有居民在门前喝茶聊天。",
    "这里四季分明,春天多雨,秋天凉爽,冬天偶尔下雪,夏天的傍晚很舒服。",
    "每逢集市,附近村庄的人都会赶来,街道两边摆满了摊位,十分热闹。",
    "河边新修了步道和凉亭,晚饭以后有不少人沿着河岸散步,也有人钓鱼。",
    "当地的学校和医院近年都扩建过,年轻人回乡开店的也越来越多。",
    "山坡上种着大片果树,花开的时候吸引了许多摄影爱好者前来取景。",
    "镇中心有一座小型博物馆,陈列着旧时的农具、账本和老照片。",
    "旅游旺季的住宿比较紧张,多数客栈由民居改建而成,房间不多。",
]
SIZES = {"train": 72, "dev": 12, "test": 12}  # for each source


def fact(kind: str, town: str, rng: random.Random) -> tuple[str, str, dict[str, Any]]:
    """A question, the sentence that answers it, and its labels."""
    if kind == "ENTITY":
        food = rng.choice(FOODS)
        sentence = f"{town}最有名的特产是{food}。"
        return f"{town}的特产是什么", sentence, {"entity_answers": [[food]]}
    if kind == "YES_NO":
        label, verb = rng.choice([("Yes", "可以"), ("No", "不可以")])
        return f"{town}可以露营吗", f"按照规定,游客{verb}在{town}露营。", {"yesno_answers": [label]}
    route = f"先坐{rng.choice(VEHICLES)}到县城,再换乘{rng.randint(1, 30)}路公交车就能到达{town}。"
    return f"怎么去{town}", route, {}


def document(town: str, sentence: str | None, rng: random.Random, zhidao: bool) -> dict[str, Any]:
    paragraphs = rng.sample(FILLERS, rng.randint(1, 2))
    if rng.random() < 0.06:  # longer than a passage
        paragraphs += ["".join(rng.sample(FILLERS, 4)) for _ in range(7)]
    if rng.random() < 0.3:
        paragraphs.append(paragraphs[0])
    if sentence:
        paragraphs.insert(rng.randint(0, len(paragraphs)), sentence)
    if zhidao:
        paragraphs = [f"<p>{text}</p>" if rng.random() < 0.3 else text for text in paragraphs]
    title = town + rng.choice(["简介", "游记", "旅游攻略"]) + ("" if zhidao else "_小镇百科")
    return {"title": title, "paragraphs": paragraphs}


def record(
    number: int, town: str, labelled: bool, zhidao: bool, rng: random.Random
) -> dict[str, Any]:
    kind = ("DESCRIPTION", "ENTITY", "YES_NO")[number % 3]
    question, sentence, labels = fact(kind, town, rng)
    count = rng.randint(3, 5)
    answer_rank = rng.choices(range(count), [8, 4, 3, 2, 1][:count])[0]
    documents = [
        document(town, sentence if rank == answer_rank else None, rng, zhidao)
        | {"bs_rank_pos": rank}
        | ({"is_selected": rank == answer_rank} if labelled else {})
        for rank in range(count)
    ]
    fields = {"question_id": number, "question": question, "question_type": kind}
    answers = {"answers": [sentence.replace(",", "，")], **labels} if labelled else {}
    return {**fields, "fact_or_opinion": "FACT", **answers, "documents": documents}


def main() -> None:
    rng, numbers = random.Random(0), itertools.count(1)
    towns = rng.sample(TOWNS, len(TOWNS))
    folder = Path(__file__).resolve().parents[2] / "data" / "sample"
    for split, size in SIZES.items():
        of_the_split, towns = towns[:size], towns[size:]
        for source in ("search", "zhidao"):
            with whole_file(folder / f"{split}set" / f"{source}.{split}.json") as file:
                for town in rng.sample(of_the_split, size):
                    made = record(next(numbers), town, split != "test", source == "zhidao", rng)
                    file.write(json_line(made))


if __name__ == "__main__":
    main()
