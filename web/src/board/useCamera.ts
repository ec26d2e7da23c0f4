/** Keeps the whole board in view until the person takes over, and brings a node into view when asked. */

import { type Node, useReactFlow } from "@xyflow/react";
import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import { parseArrow } from "../host/ids";
import { useUi } from "../ui/state";

const MARGIN = 24;
const glide = () => (matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 250);

export function useCamera(frame: RefObject<HTMLElement | null>, nodes: Node[], ready: boolean) {
  const flow = useReactFlow();
  const manual = useRef(false);
  const fitted = useRef(false);
  const sought = useUi((ui) => ui.sought);
  const selected = useUi((ui) => ui.selected);

  function fit() {
    const padding = { x: "40px", top: "40px", bottom: "72px" } as const;
    flow.fitView({ padding, maxZoom: 1, duration: fitted.current ? glide() : 0 });
    fitted.current = true;
    manual.current = false;
  }

  /** Move the view just as far as it takes to show the node. */
  function reveal(id: string) {
    const node = nodes.find((node) => node.id === id);
    if (!node || !frame.current) return;
    const { x, y, zoom } = flow.getViewport();
    const shift = (start: number, length = 0, room: number) =>
      Math.max(Math.min(0, room - MARGIN - start - length * zoom), MARGIN - start);
    const dx = shift(x + node.position.x * zoom, node.measured?.width, frame.current.clientWidth);
    const dy = shift(y + node.position.y * zoom, node.measured?.height, frame.current.clientHeight);
    if (dx || dy) flow.setViewport({ x: x + dx, y: y + dy, zoom }, { duration: glide() });
  }

  const refit = useEffectEvent(() => ready && !manual.current && !selected && fit());
  // biome-ignore lint/correctness/useExhaustiveDependencies: it fits again when nodes come or go
  useEffect(() => void refit(), [ready, nodes.length]);

  useEffect(() => {
    const resizes = new ResizeObserver(() => setTimeout(refit)); // once React Flow has seen the new size too
    if (frame.current) resizes.observe(frame.current);
    return () => resizes.disconnect();
  }, [frame]);

  const revealSelected = useEffectEvent(reveal);
  useEffect(() => {
    if (selected) revealSelected(parseArrow(selected)?.source ?? selected);
  }, [selected]);

  const found = ready && nodes.some((node) => node.id === sought?.id);
  useEffect(() => {
    if (!sought || !found) return;
    manual.current = true;
    flow.fitView({ nodes: [sought], maxZoom: 1, duration: glide() });
    useUi.setState({ sought: null });
  }, [sought, found, flow]);

  function takeOver() {
    manual.current = true;
  }

  return { fit, reveal, takeOver };
}
