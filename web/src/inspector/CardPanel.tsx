import { EyeOff, Pencil, Plus, Trash2 } from "lucide-react";
import { useShallow } from "zustand/shallow";
import { nodeIds, sources } from "../board/graph";
import { remove } from "../board/intents";
import { place, usualSize } from "../board/layout";
import { editServer } from "../catalogue/ServerForm";
import { editSkill } from "../catalogue/SkillForm";
import { api, route } from "../host/api";
import type { Card } from "../host/board";
import { parse } from "../host/ids";
import { move } from "../host/positions";
import { shortPath, useBoard } from "../host/store";
import { openSettings } from "../settings/Settings";
import { Button, Notice } from "../ui/controls";
import { confirmFirst } from "../ui/Dialog";
import { CardMark, KINDS } from "../ui/marks";
import { attempt } from "../ui/state";
import { View } from "../ui/View";
import { ArrowSwitch, PanelHead, Section, Traceback } from "./parts";
import { ServerSection } from "./ServerSection";

export function CardPanel({ id }: { id: string }) {
  const name = parse(id).key;
  const card = useBoard((board) => board.cards[name]);
  const view = useBoard((board) => board.views[name]);
  const placed = useBoard((board) => nodeIds(board).includes(id));
  const from = useBoard(
    useShallow((board) => sources(board).filter((one) => board.agents[parse(one).key]?.status !== "ended")),
  );
  const switches = (kind: string) =>
    from
      .filter((source) => parse(source).kind === kind)
      .map((source) => <ArrowSwitch key={source} source={source} card={name} showing="source" />);
  const agents = switches("agent");
  return (
    <>
      <PanelHead title={card?.title ?? name} before={<CardMark name={name} />} />
      <div className="panel-body">
        {card && (
          <div>
            <p>{card.summary}</p>
            <p className="hint">
              {KINDS[card.kind].one} <code>{name}</code> {card.source && `from ${shortPath(card.source)}`}
            </p>
          </div>
        )}
        <Notice tone="bad">{card ? card.error || card.unavailable : "This card is no longer installed."}</Notice>
        <Traceback text={card?.traceback} />
        {!!view?.lines.length && (
          <div className="well">
            <View drawing={view} node={id} />
          </div>
        )}
        {card?.kind === "mcp" && <ServerSection name={name} />}
        {agents.length > 0 && (
          <Section title="Running agents">
            <div className="list">{agents}</div>
          </Section>
        )}
        <Section title="By default">
          <div className="list">{switches("defaults")}</div>
        </Section>
      </div>
      <div className="panel-foot">
        <Button icon={placed ? EyeOff : Plus} onClick={() => (placed ? remove(id) : putOnBoard(id))}>
          {placed ? "Take off the board" : "Put on the board"}
        </Button>
        {name === "reminders" && (
          <Button icon={Pencil} onClick={() => openSettings("rules")}>
            Edit rules
          </Button>
        )}
        {card && card.kind !== "plugin" && (
          <>
            <Button icon={Pencil} onClick={() => attempt((card.kind === "mcp" ? editServer : editSkill)(name))}>
              Edit
            </Button>
            <Button icon={Trash2} onClick={() => forget(card)}>
              Remove
            </Button>
          </>
        )}
      </div>
    </>
  );
}

function putOnBoard(id: string) {
  const board = useBoard.getState();
  attempt(move(place([...nodeIds(board), id], board.positions, usualSize)));
}

function forget({ name, kind }: Card) {
  const text = `plugloom forgets this ${KINDS[kind].one}, and no agent can use it any longer.`;
  confirmFirst(`Remove ${name}?`, text, "Remove", () =>
    api("DELETE", route`/v1/${kind === "mcp" ? "mcp" : "skills"}/${name}`),
  );
}
