import { showResults } from "./results.js";
import { startBrowsing } from "./tasks.js";
import { startVerifying } from "./verifying.js";

startVerifying();
showResults();
startBrowsing();
