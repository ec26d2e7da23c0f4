import { BrushCleaning, PanelsTopLeft, RotateCw, Square } from "lucide-react";
import { AgentFacts, Resume } from "../board/AgentNode";
import { end, restartNow } from "../board/intents";
import { showChanges } from "../changes/chosen";
import { clearAgent } from "../host/actions";
import type { Agent } from "../host/board";
import { parse } from "../host/ids";
import { useBoard } from "../host/store";
import { Steering } from "../inbox/Steering";
import { Blank, Button, Command, Notice } from "../ui/controls";
import { StatusPill } from "../ui/marks";
import { attempt, useUi } from "../ui/state";
import { Tabs } from "../ui/Tabs";
import { View } from "../ui/View";
import { Activity } from "./Activity";
import { CardSwitches, PanelHead, Section } from "./parts";
import { Why } from "./Why";

const TABS = { arrows: "Arrows", views: "Views", activity: "Activity", why: "Why" };

export function AgentPanel({ id }: { id: string }) {
  const agent = useBoard((board) => board.agents[parse(id).key]);
  const tab = useUi((ui) => ui.tab);
  if (!agent) return null;
  const ended = agent.status === "ended";
  return (
    <>
      <PanelHead title={agent.name} after={<StatusPill status={agent.status} />} />
      <div className="panel-intro">
        <AgentFacts agent={agent} />
        <div className="row wrap steering">
          {!ended && <Steering agent={agent} />}
          <Button small onClick={() => showChanges(agent.id)}>
            Show its changes
          </Button>
        </div>
      </div>
      <Tabs label="About this agent" choices={TABS} value={tab} onChange={(tab) => useUi.setState({ tab })}>
        {tab === "arrows" && (
          <>
            <Notice tone="info">{agent.untested && `plugloom's support for ${agent.title} is untested.`}</Notice>
            <CardSwitches source={id} />
            {agent.terminal && !ended && (
              <Section title="In your own terminal">
                <Command text={`plugloom attach ${agent.name}`} />
              </Section>
            )}
          </>
        )}
        {tab === "views" && <Views agent={agent} node={id} />}
        {tab === "activity" && <Activity agent={agent} />}
        {tab === "why" && <Why agent={agent.id} />}
      </Tabs>
      <div className="panel-foot">
        {ended ? (
          <>
            <Resume agent={agent} />
            <Button small icon={BrushCleaning} onClick={() => attempt(clearAgent(agent.id))}>
              Clear
            </Button>
          </>
        ) : (
          <>
            <Button small icon={RotateCw} onClick={() => restartNow(agent.id)}>
              Restart
            </Button>
            <Button small icon={Square} onClick={() => end(agent)}>
              End
            </Button>
          </>
        )}
      </div>
    </>
  );
}

function Views({ agent, node }: { agent: Agent; node: string }) {
  const cards = useBoard((board) => board.cards);
  const shown = agent.arrows.filter((arrow) => arrow.pane?.lines.length || arrow.band?.lines.length);
  if (!shown.length)
    return (
      <Blank icon={PanelsTopLeft} title="Nothing to show">
        Plugins such as Radar and the observer show their views here.
      </Blank>
    );
  return shown.map((arrow) => (
    <Section key={arrow.card} title={cards[arrow.card]?.title ?? arrow.card}>
      {[arrow.band, arrow.pane].map(
        (drawing, index) =>
          !!drawing?.lines.length && (
            <div key={index} className="well">
              <View drawing={drawing} node={node} />
            </div>
          ),
      )}
    </Section>
  ));
}
