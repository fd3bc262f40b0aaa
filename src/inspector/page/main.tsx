import { render } from "preact";
import { embeddedSource } from "./embedded-source.js";
import { Gate } from "./gate.js";
import { Inspector } from "./inspector.js";

const blocks = [...document.querySelectorAll('script[type="application/gzip"]')];
const root = document.getElementById("app") as HTMLElement;
render(blocks.length > 0 ? <Inspector source={embeddedSource(blocks)} /> : <Gate />, root);
