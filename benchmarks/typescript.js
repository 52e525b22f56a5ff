// The truth for benchmarks/names.py, from TypeScript's language service.
// Given {paths} on standard input it prints their calls, and given {paths, calls} the definitions.
const fs = require("fs");
const path = require("path");
const ts = require("typescript");

const order = JSON.parse(fs.readFileSync(0, "utf8"));
const options = {
  target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext, jsx: ts.JsxEmit.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler, strict: true,
};
const service = ts.createLanguageService({
  getScriptFileNames: () => order.paths.map((name) => path.resolve(name)),
  getScriptVersion: () => "1",
  getScriptSnapshot: (name) =>
    fs.existsSync(name) ? ts.ScriptSnapshot.fromString(fs.readFileSync(name, "utf8")) : undefined,
  getCurrentDirectory: () => process.cwd(),
  getCompilationSettings: () => options,
  getDefaultLibFileName: ts.getDefaultLibFilePath,
  fileExists: ts.sys.fileExists,
  readFile: ts.sys.readFile,
});
const program = service.getProgram();
const source = (name) => program.getSourceFile(path.resolve(name));

function callsIn(name) {
  const file = source(name), found = [];
  (function visit(node) {
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
      const called = ts.isPropertyAccessExpression(node.expression) ? node.expression.name : node.expression;
      if (ts.isIdentifier(called)) {
        const { line, character } = file.getLineAndCharacterOfPosition(called.getStart(file));
        const before = file.text.substr(called.getStart(file) - character, character);
        found.push([name, line + 1, [...before].length + 1, called.text]);
      }
    }
    ts.forEachChild(node, visit);
  })(file);
  return found;
}

function definitionsOf([name, line, column]) {
  const file = source(name), start = file.getPositionOfLineAndCharacter(line - 1, 0);
  const offset = start + [...file.text.substr(start, 2 * column)].slice(0, column - 1).join("").length;
  const found = service.getDefinitionAtPosition(file.fileName, offset) || [];
  // It names the one signature that a call fits, and the others of an overloaded function count too.
  const checker = program.getTypeChecker();
  let symbol = checker.getSymbolAtLocation(ts.getTokenAtPosition(file, offset));
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const overloads = (symbol?.declarations || []).filter((it) => ts.isFunctionLike(it) && it.name).map(
    (it) => ({ fileName: it.getSourceFile().fileName, textSpan: { start: it.name.getStart() } }));
  // Where a library is not installed, the service stops at the import.
  return [...found, ...overloads].filter((it) => it.kind !== "alias").map((it) => {
    const where = path.relative(".", it.fileName);
    const at = source(it.fileName).getLineAndCharacterOfPosition(it.textSpan.start);
    return where.startsWith("..") ? null : [where, at.line + 1];
  });
}

console.log(JSON.stringify(order.calls ? order.calls.map(definitionsOf) : order.paths.flatMap(callsIn)));
