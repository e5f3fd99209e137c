export { run } from "./runs.js";
