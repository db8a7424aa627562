from whyso import KnowledgeBase, Reasoner


def test_an_assumed_answer_beyond_the_page_keeps_the_list_unverified():
    reasoner = Reasoner(KnowledgeBase.from_text("bird(Ada)\nbird(Bea)"), mode="strict")
    answer = reasoner.ask("bird(?x)", assumed=["bird(Cleo)"], limit=2)
    assert (answer.verdict, answer.more_bindings) == ("likely", 1)
    assert [each["statement"] for each in answer.assumptions] == ["bird(Cleo)"]
