"""No customer who is owed an answer is outside every queue, whatever happens in whatever order.

What is owed is judged from the customer's phone alone. Each question has a word of its own, which
an answer repeats, and only what Meta took and has not refused since counts as said. Where the
customer is comes from the staff's API. The worker only moves when the test says so.

Set BALIE_TEST_STORIES to play more stories than the few that run by default.
"""

import os
import random
import re
from collections import Counter
from datetime import timedelta
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal

from balie_agent.app import create_app
from balie_agent.wiring.process import Process
from balie_kit import clock
from tests.fakes import webhooks
from tests.fakes.brains import call, say
from tests.fakes.meta import Error
from tests.support.desk import desk as open_desk
from tests.support.whatsapp import Phone

STORIES, STEPS = int(os.environ.get("BALIE_TEST_STORIES", 5)), 30
STAFF = ("Ana", "Bruno")
TIMERS = ("release_idle", "release_revoked", "answer_after_pause")
WORD = re.compile(r"tema[a-z]{2}\b")


class World:
    """An API with no worker of its own, a worker that is moved by hand, and their clock."""

    def __init__(self, desk, portal, patch):
        self.desk, self._portal, self._ahead = desk, portal, timedelta()
        self.process = Process(desk.settings, works=False)
        self._queues = {each.name: each for part in self.process.parts for each in part.queues}
        self._chores = {each.name: each for part in self.process.parts for each in part.chores}
        self.keys = {name: desk.key_for("support", name=name) for name in STAFF}
        now = clock.now
        patch.setattr(clock, "now", lambda: now() + self._ahead)

    def skip(self, **span):
        self._ahead += timedelta(**span)

    def work(self, name):
        """Does all that is due in one queue, and returns how much that was."""
        queue, done = self._queues[name], 0
        while jobs := self._portal.call(queue.claim, 1).jobs:
            self._portal.call(queue.work, jobs[0])
            done += 1
        return done

    def run_timers(self):
        for name in TIMERS:
            self._portal.call(self._chores[name].run)


class Story:
    """One customer. Each move is a method."""

    def __init__(self, world, seed):
        self.world, self.desk, self.random = world, world.desk, random.Random(seed)
        self.phone, self.log = Phone(world.desk), []
        self.asked = []  # the word of each question
        self.too_hard = set()  # for the bot, until it is taught
        self.waived = set()  # someone saw these, and resolved the conversation
        self.refused = []  # what Meta took, and then could not deliver
        self.refusals_dealt_with, self.is_paused = 0, False
        self.members = {name: self._invite(name) for name in STAFF}
        self.desk.claude.brain = self._brain
        self.write()
        self.path = self.phone.path
        self._look()
        self.earlier_view = self.view

    def _moves(self):
        """With their weights. Only those that can do something now, as every step is dear."""
        state, is_owed = self.conversation["state"], bool(self._owed())
        moves = Counter(write=1 if is_owed else 4, write_something_hard=0 if is_owed else 2)
        moves += Counter(resume=4) if self.is_paused else Counter(pause=1)
        if self.is_in_hand:
            moves += Counter(run=2, answer=8, slow_down=1)
        if self._refusable():
            moves += Counter(refuse=6 if self.log[-1] == "reply" else 2)
        if self.conversation["has_draft"]:
            moves += Counter(send_draft=8, discard_draft=12)
        if state != "bot":
            moves += Counter(hand_back=3, reply=2, a_day_passes=1, teach=len(self.too_hard))
            moves += Counter(resolve=1, resolve_too_soon=4 * (self.earlier_view != self.view))
        return moves + (
            Counter(revoke=2, reply=2) if state == "human" else Counter(take_over=1, assign=1)
        )

    def step(self):
        moves = self._moves()
        self.log += self.random.choices([*moves], moves.values())
        self.earlier_view, self._view_on_screen = self.view, self.earlier_view
        getattr(self, self.log[-1])()
        self._look()
        assert not self._owed() or self._is_in_a_queue() or self.is_in_hand, self._account()

    def end(self):
        """Once all work is done, only a person's queue will do."""
        self.resume()
        for _ in range(20):  # as many as the slow-downs that a story can hold
            self.world.skip(seconds=121)
            self.world.run_timers()
            if not self.world.work("runs") + self.world.work("outbox"):
                break
        self._look()
        assert not self._owed() or self._is_in_a_queue(), self._account()
        if self.conversation["state"] == "waiting":
            assert "paused" not in self.conversation["handoff_reason"], self._account()
        # The other way round: nothing is answered twice, and what is resolved stays so.
        said = Counter(word for text in self._heard() if "Sobre" in text for word in words(text))
        assert max(said.values(), default=1) == 1, self._account()
        self.resolve()
        self._look()
        assert (self.conversation["state"], self._owed()) == ("bot", []), self._account()

    # What is owed, and where the customer is

    def _heard(self):
        return [sent.text for sent in self.phone.received if sent not in self.refused]

    def _owed(self):
        settled = set(self.waived)
        for text in self._heard():
            settled.update(words(text))
            if text.startswith("Tudo até"):
                settled.update(self.asked[: self.asked.index(words(text)[0])])
        lost = [sent.text for sent in self.refused[self.refusals_dealt_with :]]
        return [word for word in self.asked if word not in settled] + lost

    def _is_in_a_queue(self):
        it = self.conversation
        is_held = it["state"] == "human" and it["assignee"] in self.members
        return it["state"] == "waiting" or is_held or it["has_draft"]

    def _look(self):
        self.conversation = self.desk.json("GET", self.path)
        self.messages = self.desk.items(f"{self.path}/messages", limit=200)
        self.is_in_hand = any(each["status"] == "queued" for each in self.messages) or bool(
            self.desk.items("/v1/runs", conversation_id=self.conversation["id"], status="pending")
        )
        self.view = (max(each["id"] for each in self.messages), len(self.asked), len(self.refused))

    def _account(self):
        lines = [f"{m['author']} {m['status']}: {m['text']}" for m in reversed(self.messages)]
        facts = [self._owed(), self.conversation["state"], self.conversation["handoff_reason"]]
        return "\n".join([" ".join(self.log), *lines, str(facts)])

    # The customer, the bot and Meta

    def write(self):
        self.asked.append("tema" + "".join(chr(97 + n) for n in divmod(len(self.asked), 26)))
        self.phone.write(f"Queria saber de {self.asked[-1]}", at=clock.now())
        self.world.work("inbox")

    def write_something_hard(self):
        self.write()
        self.too_hard.add(self.asked[-1])

    def teach(self):
        self.too_hard.clear()

    def _brain(self, request):
        asked = words(request.text)
        if request.last_results:
            return say("")
        if self.too_hard.intersection(asked):
            return call("handoff_to_human", reason="No page says.")
        return say(f"Sobre {' e '.join(dict.fromkeys(asked))}: pode explicar melhor?")

    def run(self):
        self.world.skip(seconds=5)
        self.world.work("runs")

    def send(self):
        self.world.skip(seconds=121)
        self.world.work("outbox")

    def answer(self):
        self.run()
        self.send()

    def slow_down(self):
        self.run()
        self.desk.meta.script(Error(131056))
        self.send()

    def _refusable(self):
        return [sent for sent in self.phone.received[-2:] if sent not in self.refused]

    def refuse(self):
        self.refused.append(sent := self.random.choice(self._refusable()))
        self.waived -= set(words(sent.text))
        about = {"to": self.phone.user, "callback_data": sent.callback_data, "error": 131026}
        self.desk.deliver(webhooks.status(sent.id, "failed", **about))
        self.world.work("inbox")

    # Staff

    def _do(self, route, method="POST", **body):
        """Whether it was allowed. Mostly it is whoever has the conversation that acts."""
        name = self.conversation["assignee"] or self.random.choice([*self.members])
        headers = self.world.keys[name]
        answer = self.desk.request(method, f"{self.path}/{route}", json=body, headers=headers)
        assert answer.is_success or answer.status_code == 409, answer.text
        return answer.is_success

    def _invite(self, name):
        return self.desk.json("POST", "/v1/staff/links", json={"name": name})["member"]["id"]

    def take_over(self):
        self._do("take-over")

    def assign(self):
        self._do("assign", assignee=self.random.choice([*self.members]))

    def reply(self):
        if self._do("messages", text=f"Tudo até {self.asked[-1]}{'!' * len(self.log)}"):
            self.refusals_dealt_with = len(self.refused)
        if self.random.random() < 0.7:
            self.send()

    def hand_back(self):
        if self._do("hand-back"):
            self.refusals_dealt_with = len(self.refused)  # their questions are still counted

    def resolve_too_soon(self):
        """The screen does not yet show what the last move did."""
        self.resolve(self._view_on_screen)

    def resolve(self, view=None):
        last_seen, questions, refusals = view or self.view
        if self.conversation["state"] == "bot":
            return  # the console has no such button then
        if self._do("resolve", last_seen_message_id=last_seen):
            self.waived.update(self.asked[:questions])
            self.refusals_dealt_with = max(self.refusals_dealt_with, refusals)

    def _some_draft(self):
        return self.random.choice([each for each in self.messages if each["status"] == "draft"])

    def send_draft(self):
        draft = self._some_draft()
        # The bot had the earlier questions before it, and a person vouches for its answer.
        text = f"Tudo até {max(found)}" if (found := words(draft["text"])) else None
        if self._do(f"drafts/{draft['id']}/send", text=text):
            self.refusals_dealt_with = len(self.refused)

    def discard_draft(self):
        self._do(f"drafts/{self._some_draft()['id']}", "DELETE")

    def revoke(self):
        self.members = {name: self.members.get(name) or self._invite(name) for name in STAFF}
        self.desk.json("DELETE", f"/v1/staff/{self.members.pop(self.conversation['assignee'])}")

    def pause(self):
        self.desk.json("POST", "/v1/agents/support/pause")
        self.is_paused = True

    def resume(self):
        self.desk.json("POST", "/v1/agents/support/resume")
        self.is_paused = False
        if self.random.random() < 0.7:
            self.world.run_timers()

    def a_day_passes(self):
        self.world.skip(hours=25)
        self.world.run_timers()


def words(text):
    return WORD.findall(text)


@pytest.mark.parametrize("draft_only", [False, True], ids=["answering", "drafting"])
def test_whoever_is_owed_an_answer_is_in_a_queue(tmp_path, demo_rag, monkeypatch, draft_only):
    monkeypatch.setattr("tests.support.desk.create_app", partial(create_app, works=False))
    agent = {"collection": None, "tools": [], "draft_only": draft_only}
    agent["limits"] = {"clarifying_questions": 100}  # its answers are questions, which need no page
    with (
        open_desk(tmp_path, demo_rag, monkeypatch, agent=agent, judge_model="off") as desk,
        start_blocking_portal() as portal,
    ):
        world = World(desk, portal, monkeypatch)
        with portal.wrap_async_context_manager(world.process.running()):
            for seed in range(STORIES):
                story = Story(world, seed)
                for _ in range(STEPS):
                    story.step()
                story.end()
        answers = desk.rows("SELECT 1 FROM agent_messages WHERE text LIKE '%Sobre tema%'")
        assert len(answers) >= STORIES, "the bot must get to answer, or little is tested"
