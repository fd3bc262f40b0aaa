import { MockLanguageModelV3 } from "ai/test";
import { testAiSdk } from "./ai-sdk-suite.js";

testAiSdk(MockLanguageModelV3);
