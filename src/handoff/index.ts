export { KeepfoldError, type KeepfoldErrorCode } from "../error.js";
export { BOUNDS, type Capsule } from "./capsule.js";
export { hashCheckpoint } from "./checkpoint.js";
export { type CapsuleInput, createCapsule } from "./create-capsule.js";
export { type GateInput, type HandoffPlan, type HandoffStatus, planHandoff, type Worker } from "./gate.js";
export { createIntent, type ReplacementIntent } from "./intent.js";
export { renderCapsule } from "./opening-message.js";
export { type Pressure, pressureOf } from "./pressure.js";
export { type VerifyOptions, verifyCapsule } from "./verify-capsule.js";
