import { Background, ConnectionMode, type OnConnectEnd, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import { BrushCleaning, LayoutGrid, Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { type DragEvent, type FocusEvent, type KeyboardEvent, useRef } from "react";
import { useShallow } from "zustand/shallow";
import { clearAgent } from "../host/actions";
import { nodeId, parse } from "../host/ids";
import { move } from "../host/positions";
import { arrowOf, useBoard } from "../host/store";
import { holdStill } from "../host/stream";
import { focusPanel } from "../inspector/parts";
import { Button, IconButton } from "../ui/controls";
import { attempt, select, useUi } from "../ui/state";
import { AgentNode } from "./AgentNode";
import { ArrowEdge } from "./ArrowEdge";
import { CardNode } from "./CardNode";
import { DefaultsNode } from "./DefaultsNode";
import { remove, switchOn } from "./intents";
import { usualSize } from "./layout";
import { useCamera } from "./useCamera";
import { CROWD, useEdges } from "./useEdges";
import { useNodes } from "./useNodes";

export const CARD_DRAG = "application/x-plugloom-card";
const NODE_TYPES = { agent: AgentNode, card: CardNode, defaults: DefaultsNode };
const EDGE_TYPES = { arrow: ArrowEdge };
const FAR = 0.72;
const NODE_HELP = "Enter opens it, with a switch for each arrow. After Space, the arrow keys move it.";
const HELP = {
  "node.a11yDescription.default": NODE_HELP,
  "node.a11yDescription.keyboardDisabled": NODE_HELP,
  "edge.a11yDescription.default": "Enter opens this arrow. Delete switches it off.",
};

const nodeAt = (x: number, y: number) =>
  document.elementsFromPoint(x, y).find((element): element is HTMLElement => element.matches(".react-flow__node"))
    ?.dataset.id;

const joinable = (a: string, b: string) => (parse(a).kind === "card") !== (parse(b).kind === "card");

/** An arrow may be drawn from either end. */
function join(a: string, b: string) {
  const [source, card] = parse(a).kind === "card" ? [b, parse(a).key] : [a, parse(b).key];
  if (joinable(a, b) && !arrowOf(useBoard.getState(), source, card)) switchOn(source, card);
}

/** It may be let go anywhere on a node, and not only on its handle. */
const onConnectEnd: OnConnectEnd = (event, { fromNode, toNode }) => {
  const point = "changedTouches" in event ? event.changedTouches[0] : event;
  const other = (point && nodeAt(point.clientX, point.clientY)) ?? toNode?.id;
  if (fromNode && other) join(fromNode.id, other);
};

export function Board() {
  const flow = useReactFlow();
  const frame = useRef<HTMLElement>(null);
  const { nodes, onNodesChange, ready, tidy } = useNodes();
  const edges = useEdges(nodes);
  const camera = useCamera(frame, nodes, ready);

  function onDrop(event: DragEvent) {
    const name = event.dataTransfer.getData(CARD_DRAG);
    if (!name) return;
    event.preventDefault();
    const [card, under] = [nodeId("card", name), nodeAt(event.clientX, event.clientY)];
    if (under && joinable(card, under)) return join(under, card);
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    camera.takeOver();
    attempt(
      move({ [card]: { x: Math.round(x - usualSize(card).width / 2), y: Math.round(y - usualSize(card).height / 2) } }),
    );
  }

  function onKeyDown({ key, target, repeat }: KeyboardEvent) {
    const id = (target as Element).getAttribute("data-id");
    if (!id || repeat) return;
    if (key === "Delete" || key === "Backspace") remove(id);
    if (key === "Enter") requestAnimationFrame(focusPanel);
  }

  function onFocus({ target }: FocusEvent) {
    const id = target.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    if (id && target.matches(":focus-visible:not(textarea)")) camera.reveal(id);
  }

  return (
    <main
      ref={frame}
      className="board"
      aria-label="Board"
      data-crowded={edges.length > CROWD}
      onKeyDown={onKeyDown}
      onFocus={onFocus}
      onDragOver={(event) => event.dataTransfer.types.includes(CARD_DRAG) && event.preventDefault()}
      onDrop={onDrop}
    >
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={onNodesChange}
        onEdgesChange={(changes) => {
          for (const change of changes.getByType("select")) if (change.selected) select(change.id);
        }}
        onPaneClick={() => select(null)}
        onNodeMouseEnter={(_, node) => useUi.setState({ hovered: node.id })}
        onNodeMouseLeave={() => useUi.setState({ hovered: null })}
        onNodeDragStart={camera.takeOver}
        onMove={(event, { zoom }) => {
          if (event) camera.takeOver();
          frame.current?.toggleAttribute("data-far", zoom < FAR);
        }}
        onMoveStart={(event) => event && holdStill(true)}
        onMoveEnd={(event) => event && holdStill(false)}
        onConnectStart={(_, { nodeId }) => {
          holdStill(true);
          frame.current?.setAttribute("data-drawing-from", parse(nodeId ?? "").kind);
        }}
        onConnectEnd={(event, connection) => {
          holdStill(false);
          frame.current?.removeAttribute("data-drawing-from");
          onConnectEnd(event, connection);
        }}
        isValidConnection={({ source, target }) => joinable(source, target)}
        connectionMode={ConnectionMode.Loose}
        connectOnClick={false}
        selectNodesOnDrag={false}
        nodeDragThreshold={3}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        autoPanOnNodeFocus={false}
        panOnScroll
        minZoom={0.15}
        maxZoom={1.5}
        ariaLabelConfig={HELP}
      >
        <Background gap={20} size={1.2} />
        <Panel position="bottom-left" className="toolbar">
          <IconButton
            icon={ZoomOut}
            label="Zoom out"
            data-repeats
            onClick={() => flow.zoomOut().then(camera.takeOver)}
          />
          <IconButton icon={ZoomIn} label="Zoom in" data-repeats onClick={() => flow.zoomIn().then(camera.takeOver)} />
          <IconButton icon={Maximize} label="Show everything" onClick={camera.fit} />
          <IconButton icon={LayoutGrid} label="Tidy up" onClick={() => attempt(tidy().then(camera.fit))} />
          <ClearEnded />
        </Panel>
      </ReactFlow>
    </main>
  );
}

function ClearEnded() {
  const ended = useBoard(
    useShallow(({ agents }) => Object.keys(agents).filter((id) => agents[id]?.status === "ended")),
  );
  if (!ended.length) return null;
  return (
    <Button look="quiet" small icon={BrushCleaning} onClick={() => attempt(Promise.all(ended.map(clearAgent)))}>
      Clear {ended.length} ended
    </Button>
  );
}
