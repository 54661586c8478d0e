"""A question on a thing that the file lacks never gets the value of a thing that is almost it."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dureader import Collection
from dureader_ask.answering.namesakes import is_a_namesake
from helpers import value_of

FILES = {
    "staff": """姓名,部门,岗位,分机,基本工资
韩雪梅,财务部,会计,8021,7800
李明,生产二部,副班长,8036,6100
欧阳晓东,市场部,经理,8050,12500
陈晓红,市场部,副经理,8051,9800
""",
    "scores": "姓名,语文,数学,总分,班级排名\n周子涵,112,135,247,2\n郭浩,98,142,240,9\n",
    "suppliers": "供应商,联系人,电话\n苏州恒力机械有限公司,周志强,5501\n南京蓝海包装厂,吴敏,5502\n",
    "assets": "名称,原值\n激光打印机,3200\n彩色复印机,18000\n",
    "stock": "名称,单价,库存\nM8螺栓,1,\n不锈钢M8螺栓,2,3000\n",
    "plan": "任务,计划完成,实际完成\n需求评审,3月5日,3月6日\n系统测试,4月15日,\n",
    "ledger": "科目,期末余额借方,期末余额贷方\n现金,2,\n存款,28,\n短期借款,,30\n合计,30,30\n",
    "weeks": "回款计划\n客户,第一周,第二周\n华联,200,870\n永辉,150,430\n",
    "store": "物料,入库数量\n钢板,300\n钢管,200\n",
    "rates": "险种,个人缴费比例\n养老保险,8%\n医疗保险,2%\n",
}
PROSE = """# 2024年园区须知

## 联系

售票处负责人是毛俊杰。乙方项目经理为高志远，甲方联系人为罗静。酒店预订请联系林晓燕，分机6602。

## 泳池

前台主管是何丽娟，游泳教练是谭俊。

## 福利

高温补贴为每月200元。男员工陪产假为15天。

## 宿舍

单人间月租金900元，双人间押金1000元。在楼道吸烟的，第一次警告，第二次罚款200元。

## 经营

营业收入12.6亿元，同比增长8.5%；净利润1.3亿元，同比下降4.2%。公司计划2025年新开门店30家。

## 用药

成人一次2片，一日3次。有效期36个月，开封后可保存4周。

## 工程

新仓库于9月底前建成，由工程部负责；旧仓库于12月底前拆除，由安环部负责。

## 网络

邮件附件不得超过25MB，网盘单个文件不得超过2GB。密码长度至少8位。

## 路由器

R54 Pro的内存为1GB。

## 云主机

基础版提供2核CPU和4GB硬盘，专业版提供8核CPU和32GB内存。

## 考试

补考免费，重修每课时100元。

## 简介

公司成立于2008年6月，2019年9月在深交所上市。总经理助理是沈悦。子公司有员工240人。

## 差旅

除北京、上海外，其他城市住宿标准为每晚350元。满99元包邮，偏远地区除外。

## 保险

住院无免赔额，报销比例90%。等待期为30天，意外伤害无等待期。

## 车间

设备完好率96.2%，上季度为97.8%。1号楼至3号楼将于5月12日停水。

## 测试工程师

工作地点：杭州。

## 高级测试工程师

招聘1人。

## 如何修改登录密码？

在设置中点击修改密码。

## 附则

本办法自2024年7月1日起施行，2019年发布的办法同时废止。
"""


@pytest.mark.parametrize(
    ("table", "question", "answer"),
    [
        ("staff", "韩雪梅的分机是多少", "8021"),
        ("staff", "雪梅的分机是多少", "8021"),
        ("staff", "韩雪的分机是多少", ""),
        ("staff", "欧阳晓的分机是多少", ""),
        ("staff", "市场部经理是谁", "欧阳晓东"),
        ("staff", "市场部副经理是谁", "陈晓红"),
        ("staff", "生产二部的班长是谁", ""),
        ("staff", "李明的岗位工资是多少", ""),
        ("scores", "郭浩的总分是多少", "240"),
        ("scores", "郭浩的语文总分是多少", ""),
        ("scores", "郭浩的数学排名是多少", ""),
        ("suppliers", "恒力的联系人电话是多少", "5501"),
        ("assets", "彩色打印机的原值是多少", ""),
        ("stock", "M8螺栓的库存是多少", ""),
        ("stock", "不锈钢M8螺栓的库存是多少", "3000"),
        ("plan", "系统测试是哪天完成的", ""),
        ("plan", "需求评审实际完成是哪天", "3月6日"),
        ("ledger", "短期借款的期末余额是多少", "30"),
        ("weeks", "华联的第二周计划金额是多少", "870"),
        ("store", "钢板的入库数量是多少", "300"),
        ("store", "钢板的入库金额是多少", ""),
        ("rates", "养老保险个人缴费金额是多少", ""),
    ],
)
def test_in_a_table(reader, table, question, answer):
    Path("a.csv").write_text(FILES[table], "utf-8")
    assert value_of(Collection("a.csv", reader).ask(question)) == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("乙方项目经理是谁", "高志远"),
        ("甲方项目经理是谁", ""),
        ("乙方联系人是谁", ""),
        ("游泳教练是谁", "谭俊"),
        ("前台教练是谁", ""),
        ("林晓燕的分机是多少", "6602"),
        ("林晓的分机是多少", ""),
        ("高温补贴每月多少钱", "200元"),
        ("高温补贴每年多少钱", ""),
        ("陪产假多少天", "15天"),
        ("产假多少天", ""),
        ("单人间月租金是多少", "900元"),
        ("单人间押金是多少", ""),
        ("营业收入同比增长多少", "8.5%"),
        ("净利润同比增长多少", ""),
        ("开封后有效期多久", "4周"),
        ("新仓库什么时候拆除", ""),
        ("售票处负责人是谁", "毛俊杰"),
        ("园区负责人是谁", ""),
        ("重修每课时多少钱", "100元"),
        ("密码长度最多几位", ""),
        ("R54 Pro的内存是多少", "1GB"),
        ("R54的内存是多少", ""),
        ("公司什么时候成立的", "2008年6月"),
        ("总经理助理是谁", "沈悦"),
        ("总经理是谁", ""),
        ("公司有多少员工", ""),
        ("其他城市住宿标准是多少", "350元"),
        ("北京的住宿标准是多少", ""),
        ("偏远地区满多少包邮", ""),
        ("住院报销比例是多少", "90%"),
        ("测试工程师的工作地点在哪", "杭州"),
        ("高级测试工程师的工作地点在哪", ""),
        ("如何修改支付密码", ""),
        ("本办法什么时候施行", "2024年7月1日"),
    ],
)
def test_in_prose(reader, question, answer):
    Path("a.md").write_text(PROSE, "utf-8")
    assert value_of(Collection("a.md", reader).ask(question)) == answer


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("邮件附件最大多少", "不得超过25MB"),
        ("公司什么时候上市的", "2019年9月"),
        ("上季度的设备完好率是多少", "97.8%"),
        ("2号楼哪天停水", "5月12日"),
        ("专业版内存多大", "32GB"),
    ],
)
def test_no_other_value_of_the_sentence_is_given(reader, question, answer):
    Path("a.md").write_text(PROSE, "utf-8")
    assert value_of(Collection("a.md", reader).ask(question)) in (answer, "")


@pytest.mark.parametrize(
    ("question", "telling"),
    [
        ("双人间月租金是多少", "双人间押金"),
        ("第一次在楼道吸烟罚款多少", "第一次警告"),
        ("营业收入同比下降多少", "同比增长8.5%"),
        ("2024年新开门店多少家", "2025年"),
        ("成人一日几片", "一日3次"),
        ("补考每课时多少钱", "补考免费"),
        ("住院免赔额是多少", "无免赔额"),
        ("意外伤害的等待期是多少天", "无等待期"),
        ("本办法什么时候废止", "起施行"),
    ],
)
def test_a_near_value_comes_only_with_the_words_that_tell_it_apart(reader, question, telling):
    Path("a.md").write_text(PROSE, "utf-8")
    text = Collection("a.md", reader).ask(question).text
    assert not text or telling in text


@given(*map(st.sampled_from, ("赵刘郑孙邓", "晓丽志俊婷", "华强东梅琳")))
def test_a_persons_name_matches_whole(surname, first, second):
    short, full = surname + first, surname + first + second
    assert is_a_namesake(f"{short}的电话", f"财务部。{full}。电话")
    assert not is_a_namesake(f"{full}的电话", f"财务部。{full}。电话")
    assert not is_a_namesake(f"{short}的电话", f"{full}。{short}。电话")


@pytest.mark.parametrize(
    ("question", "text"),
    [("运维的电话", "运维部"), ("黄河在几楼", "黄河厅"), ("最高报多少", "最高报销90元")],
)
def test_other_short_names_may_stand_for_longer_ones(question, text):
    assert not is_a_namesake(question, text)
