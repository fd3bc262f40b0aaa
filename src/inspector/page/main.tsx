document.getElementById("app")?.append("keepfold inspector");
